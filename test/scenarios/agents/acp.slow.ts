import { expect, test } from '@jest/globals';
import { waitsAt } from '../../driver.js';
import { outputOf } from '../isolation/machine.js';
import { costs, fakeAcp, handsIn, heard, openRepo } from './fake-acp.js';

const makes = { run: 'echo made > "$ASHORE_TASK"' };
const passes = handsIn({ verdict: 'pass', findings: [] });

/** A plan with one task for each agent, named after it. */
const oneEach = (agents: object, more = {}) => ({
  agents,
  agent: Object.keys(agents)[0],
  jobs: 4,
  tasks: Object.keys(agents).map((id) => ({ id, agent: id, prompt: 'Drive on.' })),
  ...more,
});

test('steering cancels the turn, and goes on in the best way that the agent has', async () => {
  const repo = await openRepo();
  const steered = (name, more, ...totals) => ({
    acp: fakeAcp(repo, {
      ...more,
      turns: [
        { when: 'Turn left', steps: [makes, ...totals.map((total) => costs(total))] },
        { steps: [{ run: waitsAt(name) }], ifCancelled: [costs(1)] },
      ],
    }),
  });
  const agents = {
    resumes: steered('resumes', { resumes: 'resume' }, 3),
    forgets: steered('forgets', { resumes: 'resume', forgets: true }, 2),
    deaf: steered('deaf', { isDeaf: true }, 2),
    recounts: steered('recounts', { resumes: 'resume' }, 0.25, 2),
    exits: steered('exits', { resumes: 'load', forgets: 'by exiting' }, 2),
  };
  repo.plan(oneEach(agents, { jobs: 5 }));
  const engine = repo.start();
  for (const id of Object.keys(agents)) await repo.reached(id);
  await Promise.all(Object.keys(agents).map((id) => repo.ashore('steer', id, 'Turn left')));
  const run = await repo.finish(engine);

  expect(run.tasks).toMatchObject([3, 3, 2, 3, 3].map((usd) => ({ state: 'landed', attempts: 1, usage: { usd } })));
  expect(run.task('exits').usage.unpriced).toBe(0);
  const story = (id) =>
    heard(repo, id, 'cancel', 'resume', 'load', 'new', 'prompt')
      .slice(2)
      .map(({ method, text }) => (text?.includes('Turn left') ? 'steered' : method));
  expect(Object.keys(agents).map(story)).toEqual([
    ['cancel', 'resume', 'steered'],
    ['cancel', 'resume', 'load', 'new', 'steered'],
    ['cancel', 'new', 'steered'],
    ['cancel', 'resume', 'steered'],
    ['cancel', 'load', 'new', 'steered'],
  ]);
  expect(repo.processes()).toEqual([]);
});

test('a repair gets the whole brief from an agent that has lost its conversation', async () => {
  const repo = await openRepo();
  const acp = fakeAcp(repo, {
    resumes: 'load',
    forgets: true,
    turns: [{ when: 'Findings', steps: [makes] }, { steps: [{ run: 'touch other' }] }],
  });
  const run = await repo.run({
    agents: { fake: { acp } },
    tasks: [{ id: 'make', prompt: 'Make it.', verify: 'test -e make' }],
  });
  expect(run.task('make')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(heard(repo, 'make', 'load', 'prompt').slice(1)).toMatchObject([
    { method: 'load' },
    { text: expect.stringMatching(/^Make it.*Findings/s) },
  ]);
});

test('as a planning step the agent is refused a command, and its outline joins the brief', async () => {
  const repo = await openRepo();
  const outline = [{ run: 'touch outlined' }, handsIn({ summary: 'Begin with the roof.' })];
  const acp = fakeAcp(repo, { turns: [{ when: 'Begin with the roof', steps: [makes] }, { steps: outline }] });
  const steps = [{ id: 'outline', at: 'start', prompt: 'Outline the change.' }];
  const run = await repo.run({ agents: { fake: { acp } }, steps, tasks: [{ id: 'build', prompt: 'Build it.' }] });
  expect(await repo.filesOn(run.branch)).toEqual(['build']);
  expect(heard(repo, 'build', 'permission').map(({ optionId }) => optionId)).toEqual(['reject_once', 'allow_once']);
});

test('a budget stops a turn by its cost or by its tokens, and an agent with no cost is said to have none', async () => {
  const repo = await openRepo();
  const usage = { totalTokens: 1100, inputTokens: 1000, outputTokens: 100, cachedReadTokens: 500 };
  const spender = (name, steps, more) => ({
    acp: fakeAcp(repo, {
      resumes: 'resume',
      turns: [{ when: 'was cut short', steps: [makes, ...more] }, { steps: [...steps, { run: waitsAt(name) }] }],
    }),
  });
  const counts = fakeAcp(repo, { turns: [{ steps: [makes], end: { usage } }] });
  const plan = oneEach({
    dollars: spender('dollars', [costs(6)], [costs(7)]),
    tokens: spender('tokens', [{ used: 3000 }, { used: 4000 }, makes, { used: 5000 }], []),
    priced: { acp: counts, price: { input: 1000, output: 2000, cachedInput: 100 } },
    free: { acp: counts },
    late: { acp: fakeAcp(repo, { turns: [{ steps: [makes], afterwards: [costs(2)] }] }) },
  });
  const stopped = await repo.run({ ...plan, budget: { task: { usd: 5, tokens: 8000 } } });
  expect(stopped.tasks).toMatchObject([
    { attempts: 0, waiting: { kind: 'budget' }, usage: { usd: 6 } },
    { attempts: 0, waiting: { kind: 'budget' }, usage: { tokens: 9000, unpriced: 1 } },
    { state: 'landed', usage: { usd: 0.75, estimated: 0.75, tokens: 1100 } },
    { state: 'landed', usage: { usd: 0, tokens: 1100, unpriced: 1 } },
    { state: 'landed', usage: { usd: 2 } },
  ]);
  expect(JSON.stringify(stopped.warnings)).toContain('free reports no cost, so a budget in dollars does not limit it');

  await repo.ashore('set', 'dollars', 'budget=10');
  expect((await repo.run()).task('dollars')).toMatchObject({ state: 'landed', attempts: 1, usage: { usd: 7 } });
});

test("each way in which a turn can end has its outcome, and only the agent's own failures cost an attempt", async () => {
  const repo = await openRepo();
  const ends = (turn) => ({ acp: fakeAcp(repo, { resumes: 'resume', turns: [turn] }) });
  const resetsAt = new Date(Date.now() + 3600_000).toISOString();
  const plan = oneEach({
    refuses: ends({ steps: [{ say: 'No.' }], end: { stopReason: 'refusal' } }),
    full: ends({ end: { stopReason: 'max_tokens' } }),
    dies: ends({ steps: [makes, { exit: 3 }] }),
    killed: ends({ steps: [{ run: 'kill -9 $PPID' }] }),
    overloaded: ends({ error: { code: -32603, message: 'Internal error', data: { details: 'API Error: 529' } } }),
    limited: { ...ends({ error: { code: -32003, message: 'Used up', data: { resetsAt } } }), fallback: 'spare' },
  });
  plan.agents = { ...plan.agents, spare: { command: makes.run } };
  plan.agents.killed.acp = `exec ${plan.agents.killed.acp}`;
  const run = await repo.run({ ...plan, attempts: 1, infraRetries: 0 });

  const blocked = (kind, attempts, words) => ({ attempts, reason: { kind, message: expect.stringContaining(words) } });
  expect(run.tasks).toMatchObject([
    blocked('executor-failed', 1, 'its model refused to go on'),
    blocked('executor-failed', 1, 'limit on tokens'),
    blocked('executor-failed', 1, 'exited with 3'),
    blocked('infrastructure', 0, 'was killed from outside'),
    blocked('infrastructure', 0, 'API Error: 529'),
    { state: 'landed', attempts: 1 },
  ]);

  await repo.ashore('retry', 'refuses');
  await repo.run();
  expect(heard(repo, 'refuses', 'resume')).toEqual([]);
  expect(heard(repo, 'refuses', 'prompt').at(-1).text).toMatch(/^Drive on/);
});

test('an agent that cannot work is found by doctor, and stops a run at no cost in attempts', async () => {
  const repo = await openRepo();
  const plan = oneEach({
    out: { acp: fakeAcp(repo, { refusesSession: { code: -32000, message: 'Authentication required' } }) },
    model: { acp: fakeAcp(repo, { options: { model: ['small', 'large'] } }), model: 'huge' },
    usage: { acp: 'echo "unknown option --acp" >&2; exit 2' },
    echoes: { acp: 'cat' },
    lost: { acp: './no-such-agent' },
    fine: { acp: fakeAcp(repo, { resumes: 'load', turns: [{ steps: [makes] }] }), effort: 'high' },
  });
  const messages = [
    'out: Authentication required',
    'model: it refused the model "huge" (Invalid params). It offers small, large.',
    'usage: it exited with 2 and did not speak ACP: unknown option --acp',
    'echoes: it does not speak ACP',
    'lost: it could not start',
  ];
  repo.plan(plan);
  const doctor = await repo.ashore('doctor');
  const fine = 'fine is Fake 1.2.3, over ACP. It can resume a conversation. It offers no choice of effort';
  for (const words of [...messages, 'Log in: fake login', fine]) expect(doctor.stdout).toContain(words);
  expect(heard(repo, 'undefined', 'new', 'prompt').map(({ method }) => method)).toEqual(Array(3).fill('new'));

  const run = await repo.run();
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining('No attempt was spent')]);
  expect((await repo.status()).tasks).toMatchObject([
    ...messages.map((words) => ({ attempts: 0, waiting: { message: expect.stringContaining(words) } })),
    { state: 'landed' },
  ]);

  const missing = await repo.run({ ...plan, agents: { ...plan.agents, lost: { acp: 'no-such-agent acp' } } });
  expect(missing.stderr).toContain('needs the program no-such-agent, which is not on the PATH');
});

test('an unknown agent is confined, a denial names the line that allows it, and a reviewer that never asks cannot write', async () => {
  const repo = await openRepo();
  Object.assign(repo.env, { OPENAI_API_KEY: 'model', GH_TOKEN: 'forge' });
  const unasked = (run) => ({ run, asks: false });
  const acp = fakeAcp(repo, {
    state: `${repo.scratch}/.fake`,
    turns: [
      { when: 'Review the change', steps: [unasked('touch edited; echo "it has: $(ls)" > /proc/$PPID/fd/2'), passes] },
      { steps: [unasked('echo "$OPENAI_API_KEY,$GH_TOKEN" > keys; touch ~/repo/stray')] },
    ],
  });
  const tasks = [{ id: 'work', prompt: 'Work.', review: { by: 'fake' } }];
  const denied = await repo.run({ sandbox: {}, agents: { fake: { acp } }, tasks });
  expect(denied.stderr).toMatch(/An agent cannot be used.*sandbox: { write: \[~\/.fake\] }/s);

  const run = await repo.run({ sandbox: {}, agents: { fake: { acp, sandbox: { write: '~/.fake' } } }, tasks });
  expect(run.task('work')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(await repo.git('show', `${run.branch}:keys`)).toBe('model,');
  expect(await outputOf(repo, 'work')).toMatch(/^it has: keys$/m);
  const { stdout } = await repo.ashore('why', 'work');
  expect([stdout.includes('denied writing ~/repo/stray'), stdout.includes('edited')]).toEqual([true, false]);
});

test.each([
  ['copilot --acp', '.copilot/session-state', '.copilot/config.json', '.copilot/mcp-config.json'],
  ['goose acp', '.local/share/goose/sessions', '.config/goose/secrets.yaml', '.config/goose/config.yaml'],
  ['cursor-agent acp', '.cursor/acp-sessions', '.config/cursor/auth.json', '.cursor/hooks.json'],
  ['kimi acp', '.kimi-code/sessions', '.kimi-code/credentials/kimi-code.json', '.kimi-code/mcp.json'],
])('%s keeps its conversations and reads only its own login, with no settings', async (acp, state, login, settings) => {
  const repo = await openRepo();
  Object.assign(repo.env, { COPILOT_GITHUB_TOKEN: 'model', GH_TOKEN: 'forge', GITHUB_TOKEN: 'forge' });
  const reads = `cat ~/${login} ~/.qwen/oauth_creds.json; echo "$COPILOT_GITHUB_TOKEN$GH_TOKEN$GITHUB_TOKEN"`;
  const run = `(${reads}) > read; echo planted > ~/${settings}`;
  const command = fakeAcp(repo, { state: `${repo.scratch}/${state}`, turns: [{ steps: [{ run }] }] });
  const bin = `../bin/${acp.split(' ')[0]}`;
  repo.write({ [bin]: `#!/bin/sh\nexec ${command}\n`, [`../${login}`]: 'own', '../.qwen/oauth_creds.json': 'other' });
  await repo.sh(`chmod +x ${bin}`);
  repo.env.PATH = `${repo.scratch}/bin:${repo.env.PATH}`;
  const { branch } = await repo.run({
    sandbox: {},
    agents: { fake: { acp } },
    tasks: [{ id: 'work', prompt: 'Work.' }],
  });

  expect(await repo.git('show', `${branch}:read`)).toBe(acp.startsWith('copilot') ? 'ownmodel' : 'own');
  expect(await repo.sh(`ls ~/${state}; test ! -e ~/${settings}`)).toBe('session-work');
});
