import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { installClaude, says, succeeds } from '../agents/fake-claude.js';

const asks = (id, more = {}) => ({ id, prompt: `Add ${id}`, ...more });
const writes = 'echo $ASHORE_ATTEMPT > "$ASHORE_TASK"';
const spends = (usd) => `${tallies('starts')}; ${writes}; ${reports({ usage: { usd, tokens: 100 } })}`;

/** Gives the repository's commands a clock in Seoul, and returns the function that sets it. */
function withCalendar(repo) {
  const start = repo.start.bind(repo);
  const nodeArgs = ['--import', new URL('calendar.js', import.meta.url).href];
  repo.start = (args, options) => start(args, { ...options, nodeArgs });
  repo.env.TZ = 'Asia/Seoul';
  return (time) => {
    const file = join(repo.scratch, 'clock-shift');
    writeFileSync(`${file}.new`, String(Date.parse(`${time}+09:00`) - Date.now()));
    renameSync(`${file}.new`, file);
  };
}

test("a week's cap counts the runs that were delivered in it, and renews on Monday", async () => {
  const repo = await repoWith();
  const setClock = withCalendar(repo);
  const settings = { ...agent(spends(0.6)), jobs: 1, budget: { usd: 1, per: 'week' } };
  setClock('2031-03-04T12:00');
  expect((await repo.run({ ...settings, tasks: [asks('a')] })).exitCode).toBe(0);
  expect((await repo.ashore('finish')).exitCode).toBe(0);

  setClock('2031-03-09T22:00');
  const held = await repo.run({ ...settings, tasks: [asks('b'), asks('c')] });
  expect([held.exitCode, held.usage.usd, held.budget.spent.usd]).toEqual([3, 0.6, 1.2]);
  expect(held.task('c').waiting).toMatchObject({
    kind: 'budget',
    message: 'the budget of $1.00 a week is reached; agents may go on from 2031-03-10 00:00',
  });
  expect((await repo.ashore('status')).stdout).toContain('Spent this week: $1.20 of $1.00');
  expect([(await repo.run()).exitCode, repo.tally('starts')]).toEqual([3, ['a', 'b']]);

  setClock('2031-03-10T00:01');
  const run = await repo.run();
  expect([run.exitCode, run.budget]).toMatchObject([0, { spent: { usd: 0.6 }, since: '2031-03-09T15:00:00.000Z' }]);
});

test('when the day turns, a live engine starts its waiting agents by itself', async () => {
  const repo = await repoWith();
  const setClock = withCalendar(repo);
  setClock('2031-03-04T23:30');
  const slow = { id: 'slow', run: `${waitsAt('slow')}; touch slow` };
  repo.plan({
    ...agent(spends(1)),
    budget: { usd: 1, per: 'day' },
    tasks: [asks('a'), asks('b', { needs: 'a' }), slow],
  });
  const engine = repo.start();
  await until(async () => (await repo.status()).task('b').waiting?.kind === 'budget');
  setClock('2031-03-05T00:01');
  await until(() => repo.tally('starts').includes('b'));
  repo.open('slow');
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'landed', 'landed']);
});

test("a task's cap holds that task alone, through restarts, until it is raised", async () => {
  const repo = await repoWith();
  const third = (id, more) => asks(id, { verify: `cat ${id}; grep -q 3 ${id}`, ...more });
  const tasks = [third('a'), third('b', { budget: 5 }), touches('c')];
  repo.plan({ ...agent(spends(0.6)), budget: { task: 1 }, tasks });
  for (const _ of [1, 2]) {
    const run = await repo.run();
    expect([run.exitCode, run.states()]).toEqual([3, ['executing', 'landed', 'landed']]);
    expect(run.task('a')).toMatchObject({
      usage: { usd: 1.2 },
      waiting: { kind: 'budget', message: "a's budget of $1.00 is reached", remedy: 'ashore set a budget=3' },
    });
  }
  await repo.ashore('set', 'a', 'budget=3');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 3 });
});

test("a task's cap holds its reviewer too, and an edit of the cap overrules a setting", async () => {
  const repo = await repoWith();
  const judge = { command: `${tallies('reviews')}; ${reports({ verdict: 'pass', findings: [] })}` };
  const plan = (budget) => ({
    agent: 'coder',
    agents: { coder: { command: spends(2) }, judge },
    tasks: [asks('a', { review: 'judge', budget })],
  });
  const held = await repo.run(plan(1));
  expect([held.exitCode, held.task('a').waiting.kind, repo.tally('reviews')]).toEqual([3, 'budget', []]);
  await repo.ashore('set', 'a', 'budget=1.5');
  expect([(await repo.run(plan(4))).exitCode, repo.tally('reviews')]).toEqual([0, ['a']]);
});

test("a running agent is stopped at its task's cap, and is told the lower of the two allowances", async () => {
  const repo = await repoWith();
  const calls = installClaude(
    repo,
    `echo half > half; if [ $N = 1 ]; then ${says('Thinking', 5000)}; ${waitsAt('never')}; fi; ${succeeds()}`,
  );
  const run = await repo.run({ agent: 'claude', budget: 50, tasks: [asks('a', { budget: { usd: 7, tokens: 2000 } })] });
  expect(run.task('a')).toMatchObject({ attempts: 0, waiting: { remedy: 'ashore set a budget.tokens=10000' } });
  expect(calls('a')[0].args).toMatch(/--max-budget-usd[ =]7\b/);
});

test('agents whose engine has been killed are stopped at their parts of the cap, and their work is kept', async () => {
  const repo = await repoWith();
  const burns = `echo half > $ASHORE_TASK; ${waitsAt('$ASHORE_TASK')}; ${says('Thinking', 1500)}; ${waitsAt('never')}`;
  installClaude(repo, `if [ $N = 1 ]; then ${burns}; fi; ${succeeds()}`);
  repo.plan({ agent: 'claude', budget: { tokens: 2000 }, tasks: [asks('a'), asks('b')] });
  const engine = repo.start();
  for (const id of ['a', 'b']) await repo.reached(id);
  await repo.kill(engine);
  for (const id of ['a', 'b']) repo.open(id);
  await until(() => repo.processes().length === 0, 'both agents to be stopped');

  const held = await repo.run();
  expect([held.exitCode, held.usage.tokens, held.task('a').attempts]).toEqual([3, 3000, 0]);
  await repo.ashore('set', 'budget.tokens=100000');
  expect([(await repo.run()).exitCode, await repo.filesOn('ashore/work')]).toEqual([0, ['a', 'b']]);
});

test('an agent is not stopped at its part of a budget that was lifted after its engine was killed', async () => {
  const repo = await repoWith();
  installClaude(repo, `${waitsAt('begun')}; ${says('Thinking', 1500)}; ${waitsAt('told')}; touch a; ${succeeds()}`);
  repo.plan({ agent: 'claude', budget: { tokens: 1000 }, tasks: [asks('a')] });
  const killed = repo.start();
  await repo.reached('begun');
  await repo.kill(killed);
  const ceilings = () => repo.sh(`find '${repo.stateOf()}' -name ceiling.json`);
  expect(await ceilings()).not.toBe('');

  repo.plan({ agent: 'claude', tasks: [asks('a')] });
  const engine = repo.start();
  await until(async () => (await ceilings()) === '', 'the ceiling to be lifted', 30_000);
  for (const gate of ['begun', 'told']) repo.open(gate);
  expect((await repo.finish(engine)).states()).toEqual(['landed']);
});
