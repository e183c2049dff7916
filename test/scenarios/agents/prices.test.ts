import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, waitsAt } from '../../driver.js';
import { onlyOnPath } from '../../engine/setup/fake-path.js';
import { beginsAs, installClaude, says, succeeds } from './fake-claude.js';

const asks = (id, more = {}) => ({ id, prompt: `Add ${id}`, ...more });
const writes = 'echo $ASHORE_ATTEMPT > "$ASHORE_TASK"';
const prints = (...events) => events.map((event) => `echo '${JSON.stringify(event)}'`).join('; ');

// Neither keeps session files, like a real one inside a container. Each uses 100,000 input tokens, of which 60,000 are
// cached, and 10,000 output tokens.
const programs = {
  codex: `${writes}; ${prints({
    type: 'turn.completed',
    usage: { input_tokens: 100_000, cached_input_tokens: 60_000, output_tokens: 10_000 },
  })}`,
  gemini: `${writes}; ${prints({
    type: 'result',
    status: 'success',
    stats: { models: { 'gemini-2.5-pro': { total_tokens: 110_000, input_tokens: 100_000, cached: 60_000 } } },
  })}`,
};

test('tokens are priced from the list or the plan, an unknown model as the dearest, and the budget holds', async () => {
  const repo = await repoWith();
  onlyOnPath(repo, programs);
  const agents = {
    given: { use: 'codex:gpt-5', price: { input: 10, cachedInput: 1, output: 100 } },
    command: { command: `${writes}; ${reports({ usage: { tokens: 1000 } })}`, price: { input: 1, output: 2 } },
  };
  const order = ['codex:gpt-5', 'gemini', 'given', 'command', 'codex:gpt-unheard-of', 'gemini'];
  const tasks = order.map((name, index) => asks(`t${index}`, { agent: name, needs: index ? [`t${index - 1}`] : [] }));
  const run = await repo.run({ agents, budget: { usd: 2 }, verify: 'none', tasks });

  const [codex, gemini, given, command, unknown] = run.tasks.map(({ usage }) => usage.usd);
  expect([codex, gemini, given, command]).toEqual([0.1575, 0.1575, 1.46, 0.002]);
  expect(unknown).toBeGreaterThan(10 * codex);
  expect(run.warnings).toEqual([expect.stringMatching(/No price is known for gpt-unheard-of.*price: \{/)]);
  expect(run.usage).toMatchObject({ estimated: run.usage.usd, unpriced: 0 });
  expect([run.exitCode, run.task('t5').waiting.kind]).toEqual([3, 'budget']);
});

test('a claude job that is stopped is priced from its tokens, and not again when its conversation goes on', async () => {
  const repo = await repoWith();
  const first = `${says('Thinking', 1_000_000, 'claude-haiku-4-5')}; ${waitsAt('never')}`;
  const calls = installClaude(repo, `${writes}; if [ $N = 1 ]; then ${first}; fi; ${succeeds('Done', 1.75)}`);
  const stopped = await repo.run({ agent: 'claude', budget: { usd: 0.5 }, tasks: [asks('a')] });
  expect(stopped.usage).toMatchObject({ usd: 1, estimated: 1 });

  await repo.ashore('set', 'budget=5');
  expect((await repo.run()).usage.usd).toBe(1.75);
  expect(calls('a').map(({ args }) => /--max-budget-usd (\S+)/.exec(args)?.[1])).toEqual(['0.5', '4']);
});

test.each([
  ['2.1.99', 4],
  ['2.1.276', 4],
  ['2.1.277', 3],
])('claude %s, which reports $1 and then $3 on a resume, has spent $%i', async (version, usd) => {
  const repo = await repoWith();
  const ends = `if [ $N = 1 ]; then ${succeeds('Done', 1)}; else ${succeeds('Done', 3)}; fi`;
  installClaude(repo, `${beginsAs(version)}; ${writes}; ${ends}`);
  expect((await repo.run({ agent: 'claude', tasks: [asks('a', { verify: 'grep -q 2 a' })] })).usage.usd).toBe(usd);
});

test('a draft counts towards the budget of the run, before that starts and while it is live', async () => {
  const repo = await repoWith();
  const drafts = reports({ tasks: [asks('new')], usage: { usd: 0.6 } });
  const command = `${tallies('calls', '$ASHORE_ROLE')}; if [ $ASHORE_ROLE = draft ]; then ${drafts}; else ${writes}; fi`;
  const tasks = [{ id: 'hold', run: `${waitsAt('hold')}; touch hold` }, asks('a', { needs: ['hold'] })];
  repo.plan({ ...agent(command), budget: { usd: 1 }, tasks });
  await repo.ashore('draft', 'Sell things');
  expect((await repo.status()).usage.usd).toBe(0.6);

  const engine = repo.start();
  await repo.reached('hold');
  await repo.ashore('draft', 'Sell more');
  repo.open('hold');
  const run = await repo.finish(engine);
  expect(run.spend).toMatchObject([{ task: 'draft', role: 'draft', usd: 1.2 }]);
  expect(run.task('a').waiting.kind).toBe('budget');

  const refused = await repo.ashore('draft', 'Sell the rest');
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('ashore set budget=3') });
  expect([repo.tally('calls'), (await repo.status()).usage.usd]).toEqual([['draft', 'draft'], 1.2]);
});

test('a draft that crosses the budget is stopped', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(`${reports({ usage: { usd: 2 } })}; ${waitsAt('never')}`), budget: { usd: 1 }, tasks: [] });
  const { json } = await repo.ashore('draft', 'Sell things', '--json');
  expect(json).toMatchObject({ ok: false, message: 'the budget of $1.00 is reached', usage: { usd: 2 } });
});
