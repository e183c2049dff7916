import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, until, waitsAt } from '../../driver.js';

test('a revert that conflicts, fails a check or is cancelled changes nothing, and says why', async () => {
  const repo = await repoWith({ list: 'bread\n' });
  const { state } = await repo.run({
    jobs: 1,
    tasks: [
      { id: 'apples', run: 'echo apples > list' },
      { id: 'pears', run: 'echo pears > list' },
      touches('tool'),
      touches('user', { verify: 'test -e tool' }),
    ],
  });
  const tip = await repo.git('rev-parse', 'ashore/work');
  const conflict = await repo.ashore('revert', 'apples');
  expect([conflict.exitCode, conflict.stderr]).toEqual([2, expect.stringContaining('list conflicts with pears')]);
  expect([state, (await repo.status()).state]).toEqual(['done', 'done']);

  await repo.ashore('revert', 'pears');
  expect((await repo.ashore('cancel', 'pears')).stdout).toContain('stays landed');
  await repo.ashore('revert', 'tool');
  const run = await repo.run();
  expect([run.state, await repo.git('rev-parse', 'ashore/work')]).toEqual(['done', tip]);
  expect(run.warnings).toEqual([expect.stringMatching(/^tool was not reverted: .*test -e tool/)]);
  expect((await repo.ashore('why', 'tool')).stdout).toMatch(
    /revert by[\s\S]*a check of user, failed[\s\S]*not reverted/,
  );
});

test('a revert holds back dependents, outlives a kill, and is known from git when its records are lost', async () => {
  const repo = await repoWith();
  repo.plan({
    verify: `test -e base || test ! -e "$SCRATCH/armed" || { ${waitsAt('check')}; }`,
    tasks: [
      touches('base'),
      { id: 'top', needs: 'base', run: `${waitsAt('top')}; touch top` },
      { id: 'idle', run: waitsAt('idle'), allowEmpty: true },
    ],
  });
  const engine = repo.start();
  await repo.reached('top');
  expect((await repo.ashore('revert', 'base')).stderr).toContain('are under way: top');
  await repo.ashore('cancel', 'top');
  await repo.sh('touch "$SCRATCH/armed"');
  expect((await repo.ashore('revert', 'base', '--json')).json.live).toBe(true);
  await repo.reached('check');
  await repo.ashore('retry', 'top');
  await repo.kill(engine);
  repo.open('check');
  repo.open('top');

  const next = repo.start();
  await until(async () => (await repo.status()).task('base').state === 'blocked');
  repo.open('idle');
  expect((await repo.finish(next)).states()).toEqual(['blocked', 'pending', 'landed']);
  expect((await repo.git('log', '--format=%s', 'ashore/work')).match(/^Revert/gm).length).toBe(1);
  expect((await repo.ashore('report', '--json')).json.blocked).toMatchObject([
    { task: 'base', reason: { kind: 'reverted' } },
  ]);

  rmSync(repo.stateOf(), { recursive: true });
  await repo.ashore('reconcile');
  expect((await repo.status()).task('base').reason.kind).toBe('reverted');
  await repo.ashore('retry', 'base', '--recheck');
  const done = await repo.run();
  expect([done.state, await repo.filesOn(done.branch)]).toEqual(['done', ['base', 'top']]);

  // After a second landing, the later commit is the one that counts.
  rmSync(repo.stateOf(), { recursive: true });
  await repo.ashore('reconcile');
  expect((await repo.status()).task('base').commit).toBe(done.task('base').commit);
});

test('work that began before a revert faces the checks that fit each tree, behind it in the queue or after it', async () => {
  const repo = await repoWith();
  const edits = (id) => ({ id, wave: 2, run: `${waitsAt(id)}; echo more >> ${id}`, verify: tallies(id, 'checked') });
  repo.plan({
    verify: `grep -qx 2 price || test ! -e "$SCRATCH/armed" || grep -q more behind || { ${waitsAt('revert')}; }`,
    tasks: [
      {
        id: 'old',
        wave: 1,
        run: 'echo 1 | tee price behind after',
        verify: `${tallies('old', '$(cat behind after | wc -l)')}; grep -qx 1 price`,
      },
      { id: 'new', wave: 1, needs: 'old', supersedes: 'old', run: 'echo 2 > price', verify: 'grep -qx 2 price' },
      edits('behind'),
      edits('after'),
    ],
  });
  const engine = repo.start();
  await Promise.all([repo.reached('behind'), repo.reached('after')]);
  await repo.sh('touch "$SCRATCH/armed"');
  await repo.ashore('revert', 'new');
  await repo.reached('revert');
  repo.open('behind');
  await until(() => repo.tally('old').includes('3'), 'the restored check to run on the candidate behind the revert');
  repo.open('revert');
  await until(async () => (await repo.status()).task('behind').state === 'landed');
  repo.open('after');
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'blocked', 'landed', 'landed']);
  expect(repo.tally('old')).toEqual(['2', '3', '2', '4']);
});
