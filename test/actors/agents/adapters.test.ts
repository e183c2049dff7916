import { describe, expect, test } from '@jest/globals';
import { emptyTranscript } from '../../../dist/actors/agents/programs/adapter.js';
import { adapters } from '../../../dist/actors/agents/programs/index.js';

const programs = Object.keys(adapters);
const now = new Date(2030, 0, 15, 8, 0).getTime();

/** The transcript of these events, and of the program's end if an exit code is given. */
function follow(program, events, exit?, errors = '') {
  const transcript = emptyTranscript();
  const reader = adapters[program].reader(transcript, () => now);
  const log = events.flatMap((event) => reader.read(event));
  if (exit !== undefined) reader.end(exit, errors);
  return { ...transcript, log };
}

const launch = (program, call = {}) =>
  adapters[program].launch({ access: 'edit', args: [], cwd: '/tree', folder: '/job', ...call });

const claudeSays = (id, block, more = {}) => ({
  type: 'assistant',
  message: { id, content: [block], usage: { input_tokens: 7, output_tokens: 3 } },
  ...more,
});
const claudeRetries = (attempt, error_status) => ({
  ...{ type: 'system', subtype: 'api_retry', attempt, error_status },
  ...{ retry_delay_ms: 4000, error: 'refused' },
});
const piSays = (message) => ({ type: 'message_end', message: { role: 'assistant', ...message } });

/** For each program: the events that open conversation `c`, run `npm test`, get its output, and end with a message. */
const dialects = {
  claude: {
    opens: [{ type: 'system', subtype: 'init', session_id: 'c', cwd: '/tree' }],
    runs: [claudeSays('m1', { type: 'tool_use', id: 't', name: 'Bash', input: { command: 'npm test' } })],
    gets: (content) => [{ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 't', content }] } }],
    says: (text) => [claudeSays('m2', { type: 'text', text })],
    ends: [{ type: 'result', subtype: 'success', is_error: false }],
    forgets: 'No conversation found with session ID: c',
  },
  codex: {
    opens: [{ type: 'thread.started', thread_id: 'c' }],
    runs: [{ type: 'item.started', item: { type: 'command_execution', id: 't', command: "/bin/zsh -lc 'npm test'" } }],
    gets: (aggregated_output) => [
      { type: 'item.completed', item: { type: 'command_execution', id: 't', command: 'npm test', aggregated_output } },
    ],
    says: (text) => [{ type: 'item.completed', item: { type: 'agent_message', text } }],
    ends: [{ type: 'turn.completed' }],
    forgets: 'Error: thread/resume failed: no rollout found for thread id c',
  },
  gemini: {
    opens: [{ type: 'init', session_id: 'c' }],
    runs: [{ type: 'tool_use', tool_id: 't', tool_name: 'run_shell_command', parameters: { command: 'npm test' } }],
    gets: (output) => [{ type: 'tool_result', tool_id: 't', output }],
    says: (text) =>
      [text.slice(0, 2), text.slice(2)].map((content) => ({ type: 'message', role: 'assistant', content })),
    ends: [{ type: 'result', status: 'success' }],
    forgets: 'Error resuming session: Invalid session identifier "c".',
  },
  opencode: {
    opens: [{ type: 'step_start', sessionID: 'c' }],
    runs: [{ type: 'ashore.tool', callID: 't', tool: 'bash', args: { command: 'npm test' } }],
    gets: (output) => [
      { type: 'tool_use', part: { callID: 't', tool: 'bash', state: { input: { command: 'npm test' }, output } } },
      { type: 'step_finish', part: { reason: 'tool-calls' } },
    ],
    says: (text) => [{ type: 'text', part: { text } }],
    ends: [{ type: 'step_finish', part: { reason: 'stop' } }],
    forgets: '\u001b[91mError: \u001b[0mSession not found',
  },
  pi: {
    opens: [{ type: 'session', id: 'c' }],
    runs: [{ type: 'tool_execution_start', toolCallId: 't', toolName: 'bash', args: { command: 'npm test' } }],
    gets: (result) => [{ type: 'tool_execution_end', toolCallId: 't', result }],
    says: (text) => [piSays({ content: [{ type: 'text', text }], stopReason: 'toolUse' })],
    ends: [piSays({ content: [], stopReason: 'stop' })],
    forgets: "No session found matching 'c'",
  },
};

describe.each(programs)('%s', (program) => {
  const { opens, runs, gets, says, ends, forgets } = dialects[program];
  const works = (text) => [...opens, ...runs, ...gets(text), ...says(text)];

  test('a finished run gives its conversation, its last message and a log in words', () => {
    const transcript = follow(program, [...works('All done'), ...ends], 0);
    expect(transcript).toMatchObject({ conversation: 'c', message: 'All done', hasSucceeded: true });
    expect(transcript.log).toEqual(['running npm test', 'All done']);
    expect([transcript.trouble, transcript.usd]).toEqual([undefined, undefined]);
  });

  test('it is in a tool call until the result comes', () => {
    expect(follow(program, [...opens, ...runs]).isInTool).toBe(true);
    expect(follow(program, [...opens, ...runs, ...gets('')]).isInTool).toBe(false);
  });

  test('unknown and malformed events change nothing', () => {
    const known = [...works('Done'), ...ends];
    const odd = [
      null,
      3,
      'text',
      [],
      {},
      { type: 'novelty' },
      { type: 'system', subtype: 'novelty' },
      { type: 'error' },
    ];
    const mixed = known.flatMap((event) => [{ ...event, novelty: 1 }, ...odd]);
    expect(follow(program, mixed, 0)).toEqual(follow(program, known, 0));
  });

  test('success takes both its own closing event and exit code 0', () => {
    const failed = { hasSucceeded: false, trouble: { kind: 'failed' } };
    expect(follow(program, works('Done'), 0)).toMatchObject(failed);
    expect(follow(program, [...works('Done'), ...ends], 1)).toMatchObject(failed);
    expect(follow(program, [], 2, 'unknown option --x\n').trouble.message).toBe('exited with 2: unknown option --x');
  });

  test('what the model or a tool prints is never taken for a limit, a bad login or a lost conversation', () => {
    const alarm = `429 usage limit, unexpected status 401\nNo API key found\n${forgets}`;
    expect(follow(program, [...works(alarm), ...ends], 0, alarm).trouble).toBeUndefined();
    expect(follow(program, works(alarm), 1, alarm).trouble.kind).toBe('failed');
  });

  test('a conversation that it does not know is told from other failures', () => {
    expect(follow(program, [], 1, `A warning\n${forgets}\n`).trouble.kind).toBe('forgotten');
  });

  test('its command line carries the call, and its files stay in the folder of the job', () => {
    const call = { access: 'read', model: 'big', resume: 'c', args: ['--own'], schema: { type: 'object' } };
    const { argv, files = {} } = launch(program, call);
    expect(argv).toEqual(expect.arrayContaining([program, 'big', 'c', '--own']));
    expect(Object.keys(files).filter((path) => !path.startsWith('/job/'))).toEqual([]);
  });
});

test('claude counts a message once, however many events it comes in', () => {
  const events = ['m1', 'm1', 'm2'].map((id) => claudeSays(id, { type: 'thinking' }));
  expect(follow('claude', events).tokens).toBe(20);
});

test('the words of a subagent are not the last message of claude', () => {
  const aside = claudeSays('m3', { type: 'text', text: 'Aside' }, { parent_tool_use_id: 't' });
  expect(follow('claude', [...dialects.claude.says('Mine'), aside]).message).toBe('Mine');
});

test('claude may retry a refused login once, a rate limit three times, and a fault as it likes', () => {
  const after = (attempt, status) => follow('claude', [claudeRetries(attempt, status)]);
  expect([after(1, 401), after(3, 429), after(10, 500), after(10, null)].some((each) => each.isHopeless)).toBe(false);
  expect(after(2, 401)).toMatchObject({ isHopeless: true, trouble: { kind: 'login' } });
  expect(after(4, 429)).toMatchObject({ isHopeless: true, trouble: { kind: 'limit', resetAt: now + 4000 } });
});

test.each([
  ['claude', claudeRetries(1, 500)],
  ['codex', { type: 'error', message: 'Reconnecting... 1/5 (stream disconnected before completion)' }],
  ['pi', piSays({ stopReason: 'error', errorMessage: 'Connection error.' })],
])('a fault that %s gets over is forgotten', (program, fault) => {
  expect(follow(program, [fault]).trouble.kind).toBe('fault');
  expect(follow(program, [fault, ...dialects[program].says('Back')]).trouble).toBeUndefined();
});

test.each([
  ['9:28 AM', new Date(2030, 0, 15, 9, 29)],
  ['Jan 22nd, 2030 12:05 PM', new Date(2030, 0, 22, 12, 6)],
])('a limit of codex that ends at %s is over a minute later, in local time', (words, time) => {
  const message = `You’ve hit your usage limit. Try again at ${words}.`;
  const { trouble } = follow('codex', [{ type: 'turn.failed', error: { message } }], 1);
  expect(trouble).toEqual({ kind: 'limit', message, resetAt: time.getTime() });
});

test('codex is given a strict schema, and its answer comes back without the nulls', () => {
  const finding = { type: 'object', properties: { title: { type: 'string' }, line: { type: 'integer' } } };
  const schema = { type: 'array', items: { ...finding, required: ['title'] } };
  expect(JSON.parse(launch('codex', { schema }).files['/job/schema.json']).items).toEqual({
    type: 'object',
    properties: { title: { type: 'string' }, line: { anyOf: [{ type: 'integer' }, { type: 'null' }] } },
    required: ['title', 'line'],
    additionalProperties: false,
  });
  const { structured } = follow('codex', dialects.codex.says('{"findings":[{"title":"Bad","line":null}]}'));
  expect(structured).toStrictEqual({ findings: [{ title: 'Bad' }] });
});

test('gemini with a wrong key, or with none, has a bad login, and another bad request is a failure', () => {
  const refused = (message) => [{ type: 'result', status: 'error', error: { message } }];
  expect(follow('gemini', refused('[API Error: API key not valid.]'), 144).trouble.kind).toBe('login');
  expect(follow('gemini', [], 41, 'Please set an Auth method').trouble.kind).toBe('login');
  expect(follow('gemini', refused('[API Error: too long]'), 144).trouble.kind).toBe('failed');
});

test('opencode takes the end of a limit from the response', () => {
  const data = { message: 'Slow down', statusCode: 429, responseHeaders: { 'retry-after': '30' } };
  const { trouble } = follow('opencode', [{ type: 'error', error: { name: 'APIError', data } }], 1);
  expect(trouble).toEqual({ kind: 'limit', message: 'Slow down', resetAt: now + 30_000 });
});

test('opencode may sleep for a moment, but not for an hour', () => {
  const sleeps = (ms) => follow('opencode', [{ type: 'ashore.retry', message: 'Slow down', next: now + ms }]);
  expect(sleeps(8000).isHopeless).toBeFalsy();
  expect(sleeps(3_600_000)).toMatchObject({ isHopeless: true, trouble: { kind: 'limit', resetAt: now + 3_600_000 } });
});

test('pi is charged for the model calls of its tools, its summaries and its cache, besides its replies', () => {
  const usage = { input: 7, output: 2, cacheRead: 1, cacheWrite: 0, totalTokens: 10, cost: { total: 1 } };
  const events = [
    piSays({ stopReason: 'toolUse', usage }),
    { type: 'message_end', message: { role: 'toolResult', usage } },
    { type: 'compaction_end', result: { usage } },
    { type: 'entry_appended', entry: { type: 'usage', kind: 'cache_warm', usage } },
  ];
  expect(follow('pi', events)).toMatchObject({ tokens: 40, usd: 4 });
});

test("claude is given what is left of the budget, unless the user's own limit is lower", () => {
  const limited = (own) => launch('claude', { allowance: 5, args: [`--max-budget-usd=${own}`] });
  expect([limited(9).argv.slice(-2), limited(9).isCapped]).toEqual([['--max-budget-usd', '5'], true]);
  expect([limited(2).argv.at(-1), limited(2).isCapped]).toEqual(['--max-budget-usd=2', false]);
});

test('opencode gets no subagents when it cannot load the plugin that counts them', () => {
  const taskRule = (args) => JSON.parse(launch('opencode', { args }).env.OPENCODE_PERMISSION).task;
  expect([taskRule([]), taskRule(['--pure'])]).toEqual([undefined, 'deny']);
});
