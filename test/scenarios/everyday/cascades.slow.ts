import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoBeside } from '../../beside.js';
import { repoWith, tallies, touches, waitsAt } from '../../driver.js';

const revertedOn = async (repo) =>
  (await repo.git('log', '--reverse', '--format=%(trailers:key=Ashore-Revert,valueonly)', 'ashore/work'))
    .split('\n')
    .filter(Boolean);

/** In how many of the journal's batches a task heard of a command of this type. */
function batchesWith(repo, type) {
  const lines = readFileSync(join(repo.stateOf(), 'journal.jsonl'), 'utf8').split('\n');
  const heard = lines.filter((line) => line.includes('"id":"task/') && line.includes(`"cause":{"type":"${type}"`));
  return new Set(heard.map((line) => /"batch":\[(\d+),/.exec(line)[1])).size;
}

test('skip --cascade ends a task and all that depend on it, and none of them starts', async () => {
  const repo = await repoWith();
  const noted = (id, needs) => ({ id, needs, run: `${tallies('ran')}; touch ${id}` });
  repo.plan({
    tasks: [
      { id: 'root', run: `${waitsAt('root')}; touch root` },
      noted('child', 'root'),
      noted('grandchild', ['child', 'other']),
      noted('other'),
    ],
  });
  const engine = repo.start();
  await repo.reached('root');
  const { stdout } = await repo.ashore('skip', 'root', '--cascade');
  expect(stdout).toContain('root, child, grandchild are skipped.');
  const run = await repo.finish(engine);
  expect([run.exitCode, run.states()]).toEqual([0, ['skipped', 'skipped', 'skipped', 'landed']]);
  expect([repo.tally('ran'), batchesWith(repo, 'halt')]).toEqual([['other'], 1]);
});

test('skip --cascade on a task that is skipped already ends its dependents, and leaves those that landed', async () => {
  const repo = await repoWith();
  const slow = { id: 'slow', needs: 'quick', run: `${waitsAt('slow')}; touch slow` };
  repo.plan({
    tasks: [touches('root'), touches('quick', { needs: 'root' }), slow, touches('last', { needs: 'slow' })],
  });
  await repo.ashore('skip', 'root');
  const engine = repo.start();
  await repo.reached('slow');
  await repo.kill(engine);
  const { json } = await repo.ashore('skip', 'root', '--cascade', '--json');
  expect(json.tasks.map(({ id }) => id)).toEqual(['slow', 'last']);
  expect((await repo.run()).states()).toEqual(['skipped', 'landed', 'skipped', 'skipped']);
  expect((await repo.ashore('skip', 'quick', '--cascade')).exitCode).toBe(2);
});

test('revert --cascade undoes the last to land first, across repositories and a kill', async () => {
  const repo = await repoWith({ list: 'bread\n' });
  const api = await repoBeside(repo, 'api', { name: 'api' });
  const appends = (id, needs) => ({ id, needs, run: `echo ${id} >> list` });
  await repo.run({
    jobs: 1,
    verify: `test ! -e "$SCRATCH/armed" || grep -q left list || { ${waitsAt('check')}; }`,
    repos: { api: { path: '../api', verify: 'true' } },
    tasks: [
      appends('root'),
      appends('left', 'root'),
      appends('right', 'root'),
      touches('served', { repo: 'api', needs: 'left' }),
      touches('apart'),
    ],
  });
  const refused = await repo.ashore('revert', 'root');
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining('ashore revert root --cascade')]);

  const { json } = await repo.ashore('revert', 'root', '--cascade', '--json');
  expect(json.tasks.map(({ id }) => id)).toEqual(['right', 'served', 'left', 'root']);
  expect(batchesWith(repo, 'revert')).toBe(1);
  await repo.sh('touch "$SCRATCH/armed"');
  const engine = repo.start();
  await repo.reached('check');
  await repo.kill(engine);
  repo.open('check');
  const run = await repo.run();
  expect(run.tasks.map(({ reason }) => reason?.kind)).toEqual([...Array(4).fill('reverted'), undefined]);
  expect([await revertedOn(repo), await revertedOn(api)]).toEqual([['right', 'left', 'root'], ['served']]);
  expect([await repo.git('show', 'ashore/work:list'), await api.filesOn('ashore/work')]).toEqual(['bread', ['name']]);

  await repo.ashore('retry', '--all');
  expect([(await repo.run()).state, await api.filesOn('ashore/work')]).toEqual(['done', ['name', 'served']]);
});

test('a revert that fails its checks calls off those behind it', async () => {
  const repo = await repoWith();
  await repo.run({
    jobs: 1,
    tasks: [
      touches('root'),
      touches('child', { needs: 'root' }),
      touches('grandchild', { needs: 'child' }),
      touches('user', { verify: 'test -e child' }),
    ],
  });
  await repo.ashore('revert', 'root', '--cascade');
  const run = await repo.run();
  expect(run.states()).toEqual(['landed', 'landed', 'blocked', 'landed']);
  expect(run.task('root').revertFailure).toBe('child had to be reverted first, and stayed on the branch');
  expect(await repo.filesOn('ashore/work')).toEqual(['child', 'root', 'user']);
});

test('a cascade that would conflict half way is refused whole', async () => {
  const repo = await repoWith({ list: 'bread\n' });
  const tasks = [{ id: 'root', run: 'echo root > list' }, touches('child', { needs: 'root' })];
  await repo.run({ jobs: 1, tasks: [...tasks, { id: 'later', run: 'echo later > list' }] });
  const { exitCode, stderr } = await repo.ashore('revert', 'root', '--cascade');
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/root cannot be reverted[\s\S]*ashore revert later/)]);
  expect((await repo.status()).state).toBe('done');
});

test('revert --cascade cancels a dependent that is under way, and keeps its work', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('root'), { id: 'child', needs: 'root', run: `touch half; ${waitsAt('child')}` }] });
  const engine = repo.start();
  await repo.reached('child');
  expect((await repo.ashore('revert', 'root')).stderr).toContain('ashore revert root --cascade');
  expect((await repo.ashore('revert', 'root', '--cascade')).stdout).toContain('Cancelled child');
  const run = await repo.finish(engine);
  expect(run.tasks.map(({ reason }) => reason.kind)).toEqual(['reverted', 'cancelled']);
  expect(await repo.filesOn('ashore/work')).toEqual([]);
  expect(await repo.filesOn(run.task('child').work)).toContain('half');
});
