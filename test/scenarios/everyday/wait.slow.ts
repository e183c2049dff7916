import { expect, test } from '@jest/globals';
import { repoWith, touches, until, waitsAt } from '../../driver.js';

const gated = (id, more = {}) => ({ id, run: `${waitsAt(id)}; touch ${id}`, ...more });
const codeOf = async (repo, ...args) => (await repo.ashore('wait', ...args)).exitCode;

test('with no engine, wait gives the code of the stored state', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('good'), { id: 'bad', run: 'false' }, touches('asks', { approve: true })] });
  expect(await codeOf(repo)).toBe(3);
  await repo.run();
  const codes = [];
  for (const args of [[], ['good'], ['bad'], ['asks'], ['nothing']]) codes.push(await codeOf(repo, ...args));
  expect(codes).toEqual([1, 0, 1, 3, 2]);
});

test('wait follows a detached engine through a reload, and returns for a task when that one lands', async () => {
  const repo = await repoWith();
  const tasks = [gated('first'), gated('second')];
  repo.plan({ tasks });
  await repo.ashore('run', '--detach');
  const [whole, first] = [repo.start(['wait', '--json']), repo.start(['wait', 'first', '--json'])];
  repo.plan({ tasks, jobs: 3 });
  await until(async () => (await repo.ashore('events')).stdout.includes('changed jobs'));
  repo.open('first');
  expect(await repo.finish(first)).toMatchObject({ exitCode: 0, state: 'running' });
  repo.open('second');
  expect(await repo.finish(whole)).toMatchObject({ exitCode: 0, state: 'done' });
});

test('wait exits as run does when the engine is stopped, or the base fails', async () => {
  const repo = await repoWith();
  repo.plan({ verify: `${waitsAt('base')}; false`, tasks: [touches('a')] });
  expect((await repo.ashore('run', '--detach')).exitCode).toBe(0);
  const refused = repo.start(['wait']);
  repo.open('base');
  expect((await refused).exitCode).toBe(2);

  repo.plan({ tasks: [gated('a')] });
  await repo.ashore('run', '--detach');
  await repo.reached('a');
  const stopped = repo.start(['wait']);
  await repo.ashore('stop');
  expect((await stopped).exitCode).toBe(130);
});

test('every command copes with a plan that has no tasks', async () => {
  const repo = await repoWith();
  repo.plan({ verify: 'true' });
  const commands = ['plan', 'status', 'run --dry-run', 'step', 'run', 'wait', 'report', 'events', 'retry --all'];
  for (const command of [...commands, 'reconcile', 'clean', 'stop', 'finish'])
    expect([command, (await repo.ashore(...command.split(' '))).exitCode]).toEqual([command, 0]);
});
