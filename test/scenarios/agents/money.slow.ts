import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { installClaude, says, succeeds } from './fake-claude.js';

const asks = (id, more = {}) => ({ id, prompt: `Add ${id}`, ...more });
const writes = 'echo $ASHORE_ATTEMPT > "$ASHORE_TASK"';

test('spend is one sum across restarts, the cap holds through them, and raising it goes on', async () => {
  const repo = await repoWith();
  const command = `${tallies('starts')}; ${waitsAt('$ASHORE_TASK')}; ${writes}; ${reports({ usage: { usd: 0.4, tokens: 100 } })}`;
  repo.plan({
    ...agent(command),
    jobs: 1,
    budget: { usd: 1 },
    tasks: [...['a', 'b', 'c', 'd'].map((id) => asks(id)), touches('e')],
  });
  for (const id of ['a', 'b', 'c']) {
    const engine = repo.start();
    await repo.reached(id);
    await repo.kill(engine);
    repo.open(id);
  }
  for (const _ of [1, 2]) {
    const run = await repo.run();
    expect([run.exitCode, run.state, run.task('e').state]).toEqual([3, 'waiting', 'landed']);
    expect(run.usage).toEqual({ usd: 1.2, tokens: 300, unpriced: 0 });
    expect(run.task('d').waiting).toMatchObject({ kind: 'budget', remedy: 'ashore set budget=3' });
  }
  expect(repo.tally('starts')).toEqual(['a', 'b', 'c']);

  repo.open('d');
  await repo.ashore('set', 'budget=3');
  const run = await repo.run();
  expect([run.exitCode, run.usage.usd]).toEqual([0, 1.6]);
  expect(run.spend[0]).toEqual({ task: 'a', role: 'implement', model: 'scripted', usd: 0.4, tokens: 100, unpriced: 0 });
});

test('a running agent is stopped when its usage crosses the cap, and its work and its spend are kept', async () => {
  const repo = await repoWith();
  const calls = installClaude(
    repo,
    `if [ $N = 1 ]; then echo half > half; ${says('Thinking', 5000)}; ${waitsAt('never')}; fi; ${succeeds()}`,
  );
  const stopped = await repo.run({ agent: 'claude', budget: { tokens: 2000 }, tasks: [asks('a')] });
  expect([stopped.exitCode, stopped.usage.tokens]).toEqual([3, 5000]);
  expect(stopped.task('a')).toMatchObject({ attempts: 0, waiting: { kind: 'budget' } });

  await repo.ashore('set', 'budget.tokens=100000');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(await repo.filesOn('ashore/work')).toEqual(['half']);
  expect(calls('a')[1].args).toMatch(/--resume[ =]talk-1/);
});

test('a conversation total is not counted twice, a subscription is an estimate, and no price is not $0', async () => {
  const repo = await repoWith();
  installClaude(repo, `${writes}; if [ $N = 1 ]; then ${succeeds('Done', 1)}; else ${succeeds('Done', 1.5)}; fi`);
  delete repo.env.ANTHROPIC_API_KEY;
  const tasks = [asks('a', { agent: 'claude:opus', verify: 'grep -q 2 a' }), asks('b')];
  const run = await repo.run({ ...agent(writes), tasks });
  expect(run.usage).toEqual({ usd: 1.5, estimated: 1.5, tokens: 2000, unpriced: 1 });
  expect(run.spend.filter(({ task }) => task === 'a').map(({ role, model, usd }) => [role, model, usd])).toEqual([
    ['implement', 'claude:opus', 1],
    ['remediate', 'claude:opus', 0.5],
  ]);
  expect((await repo.ashore('status')).stdout).toMatch(/\$1\.50 \(an estimate.*1 job unpriced/);
});

test('set changes the budget, the jobs and the attempts of a live run', async () => {
  const repo = await repoWith();
  const tasks = [
    { id: 'hold', run: `${waitsAt('hold')}; touch hold` },
    asks('a', { attempts: 1, verify: 'grep -q 2 a' }),
  ];
  repo.plan({ ...agent(`${waitsAt('a$ASHORE_ATTEMPT')}; ${writes}`), jobs: 1, tasks });
  const engine = repo.start(['run', '--json', '--budget', '0']);
  await repo.reached('hold');
  expect((await repo.ashore('set', 'jobs=2', 'budget=5', '--json')).json.live).toBe(true);
  await repo.reached('a1');
  await repo.ashore('set', 'a', 'attempts=2');
  for (const gate of ['a1', 'a2', 'hold']) repo.open(gate);
  expect((await repo.finish(engine)).task('a')).toMatchObject({ state: 'landed', attempts: 2 });
});

test('set refuses what it cannot change, and with no engine leaves a running agent alone', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(`${tallies('starts')}; ${waitsAt('a')}; ${writes}`), tasks: [asks('a')] });
  const engine = repo.start();
  await repo.reached('a');
  await repo.kill(engine);
  expect(await repo.ashore('set', 'jobs=none')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('whole number'),
  });
  expect(await repo.ashore('set', 'a', 'agent=clode')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"claude"'),
  });
  expect((await repo.ashore('set', 'a', 'attempts=5')).exitCode).toBe(0);
  repo.open('a');
  expect((await repo.run()).states()).toEqual(['landed']);
  expect(repo.tally('starts')).toEqual(['a']);
});
