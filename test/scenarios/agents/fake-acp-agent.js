import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk/unstable';

// An ACP agent that follows the script in the file that it is given. fake-acp.js describes a script.

const script = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const { SCRATCH, ASHORE_TASK } = process.env;
const history = join(script.state ?? SCRATCH, `session-${ASHORE_TASK}`);
const note = (method, params) =>
  script.state ||
  appendFileSync(join(SCRATCH, `acp-${ASHORE_TASK}.tally`), `${JSON.stringify({ method, ...params })}\n`);
const refuse = ({ code, message, data }) => Promise.reject(new RequestError(code, message, data));

const configOptions = Object.entries(script.options ?? {}).map(([category, values]) => ({
  ...{ id: `the-${category}`, name: category, category, type: 'select', currentValue: values[0] },
  options: values.map((value) => ({ value, name: value.toUpperCase() })),
}));
const cancelled = new AbortController();
let calls = 0;

async function perform(step, tell, ask) {
  if (step.say)
    for (const text of step.say.match(/.{1,7}/gs))
      await tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  if (step.used) await tell({ sessionUpdate: 'usage_update', used: step.used, size: 1e6, cost: step.cost });
  if (step.exit !== undefined) process.exit(step.exit);
  if (!step.run) return;

  const toolCallId = `call-${++calls}`;
  const { kind = 'execute', run: command, asks = true } = step;
  await tell({
    sessionUpdate: 'tool_call',
    toolCallId,
    kind,
    title: 'shell',
    status: 'pending',
    rawInput: { command },
  });
  let text = 'Refused';
  if (!asks || (await ask(toolCallId))) {
    const child = spawn('sh', ['-c', `exec 2>&1; ${command}`], { signal: cancelled.signal });
    [text] = await Promise.all([child.stdout.toArray().then((all) => all.join('')), once(child, 'exit')]);
  }
  const content = [{ type: 'content', content: { type: 'text', text } }];
  await tell({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', content });
}

async function prompt({ params: { sessionId, prompt }, client }) {
  const [{ text }] = prompt;
  note('prompt', { text });
  const {
    steps = [],
    error,
    end,
    ifCancelled = [],
    afterwards = [],
  } = script.turns.find(({ when = '' }) => text.includes(when));
  const tell = (update) => {
    appendFileSync(history, `${JSON.stringify(update)}\n`);
    return client.notify('session/update', { sessionId, update });
  };
  async function ask(toolCallId) {
    const kinds = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];
    const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
    const { outcome } = await client.request('session/request_permission', {
      sessionId,
      toolCall: { toolCallId },
      options,
    });
    note('permission', outcome);
    return outcome.optionId?.startsWith('allow');
  }
  try {
    for (const step of steps) await perform(step, tell, ask);
  } catch (failure) {
    if (!cancelled.signal.aborted) throw failure;
    for (const step of ifCancelled) await perform(step, tell, ask);
    return { stopReason: 'cancelled' };
  }
  setTimeout(async () => {
    for (const step of afterwards) await perform(step, tell, ask);
  }, 50);
  return error ? refuse(error) : { stopReason: 'end_turn', ...end };
}

const reopen =
  (method) =>
  async ({ params: { sessionId }, client }) => {
    note(method, { sessionId });
    if (script.forgets === 'by exiting') process.exit(1);
    if (script.forgets || !existsSync(history)) throw RequestError.resourceNotFound(sessionId);
    const updates = method === 'load' ? readFileSync(history, 'utf8').trim().split('\n') : [];
    for (const line of updates) await client.notify('session/update', { sessionId, update: JSON.parse(line) });
    return { configOptions };
  };

agent()
  .onRequest('initialize', () => ({
    protocolVersion: 1,
    agentInfo: { name: 'Fake', version: '1.2.3' },
    authMethods: [{ id: 'login', name: 'Log in', description: 'fake login' }],
    agentCapabilities: {
      loadSession: script.resumes !== undefined,
      sessionCapabilities: script.resumes === 'resume' ? { resume: {} } : {},
    },
  }))
  .onRequest('session/new', () => {
    note('new');
    mkdirSync(dirname(history), { recursive: true });
    return script.refusesSession ? refuse(script.refusesSession) : { sessionId: 'the-same-id', configOptions };
  })
  .onRequest('session/resume', reopen('resume'))
  .onRequest('session/load', reopen('load'))
  .onRequest('session/set_config_option', ({ params: { configId, value } }) => {
    note('set', { configId, value });
    const option = configOptions.find(({ id }) => id === configId);
    if (!option.options.some((each) => each.value === value)) throw RequestError.invalidParams();
    option.currentValue = value;
    return { configOptions };
  })
  .onRequest('session/prompt', prompt)
  .onNotification('session/cancel', () => {
    note('cancel');
    if (!script.isDeaf) cancelled.abort();
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

if (script.isDeaf) setInterval(() => {}, 1000);
