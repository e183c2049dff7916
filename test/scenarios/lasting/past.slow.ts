import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoBeside } from '../../beside.js';
import { agent, reports, repoWith, until, waitsAt } from '../../driver.js';
import { isRunning } from '../crashes/wreckage.js';
import { asks, json, scripted } from './team.js';

const planOf = (...tasks) => ({ ...scripted(), verify: 'true', tasks });

test('history, why, logs, diff, report and inspect read a run that is finished', async () => {
  const repo = await repoWith();
  await repo.run(planOf(asks('a', 'echo first > a; echo said first')));
  const { time } = await json(repo, 'report');
  await json(repo, 'finish', '--squash');
  expect((await json(repo, 'report')).time.tasks).toEqual(time.tasks);
  await repo.run(planOf(asks('a', 'echo second > a; echo said second'), asks('b')));
  await json(repo, 'finish', '--squash');
  await repo.sh('git reflog expire --expire=now --all; git gc -q --prune=now');

  const { runs } = await json(repo, 'history');
  expect(runs.map(({ state, deliveries }) => [state, deliveries.map(({ tasks }) => tasks.toSorted())])).toEqual([
    ['finished', [['a', 'b']]],
    ['finished', [['a']]],
  ]);
  expect((await repo.ashore('history')).stdout).toContain(`ashore status --run ${runs[0].id}`);
  for (const [word, flags] of [
    ['second', []],
    ['first', ['--run', runs[1].id]],
  ]) {
    const read = async (...args) => (await repo.ashore(...args, ...flags)).stdout;
    expect(await read('logs', 'a')).toContain(`said ${word}`);
    expect(await read('diff', 'a')).toContain(`+${word}`);
    expect(await read('report')).toContain('Do a.');
    expect(JSON.parse(await read('why', 'a', '--json'))).toMatchObject({
      state: 'landed',
      delivered: true,
      attempts: 1,
    });

    const inspector = repo.start(['inspect', '--json', '--port', '0', ...flags]);
    const url = new URL(JSON.parse(await new Promise((resolve) => inspector.stdout.once('data', resolve))).url);
    const got = (path) => fetch(`${url.origin}${path}&${url.searchParams}`);
    const { commit } = await (await got('/api/diff?task=a')).json();
    expect((await (await got(`/api/rows?task=a&commit=${commit}&file=0&part=0`)).json()).at(-1).text).toBe(word);
    await repo.kill(inspector);
  }
  expect((await json(repo, 'status', '--run', runs[1].id)).archive).toMatchObject({
    id: runs[1].id,
    state: 'finished',
  });
  expect((await json(repo, 'status', '--run', `${runs[1].id}0`)).error.remedy).toContain(runs[1].id);

  // A later run only finds the task done, so the story is still that of the run that did it.
  await repo.run(planOf(asks('b'), asks('c')));
  expect((await json(repo, 'why', 'b')).attempts).toBe(1);
});

test('abort stops the engine, frees the worktrees and keeps all work', async () => {
  const repo = await repoWith();
  repo.plan(planOf(asks('a'), asks('b', `touch half; ${waitsAt('b')}`, { needs: 'a' })));
  const engine = repo.start();
  const shell = await repo.reached('b');
  const aborted = await json(repo, 'abort');
  expect(aborted).toMatchObject({ exitCode: 0, undelivered: ['a'] });
  expect((await engine).exitCode).toBe(130);
  await until(() => !isRunning(shell));

  expect([existsSync(repo.stateOf()), await repo.sh('find ../state -name half')]).toEqual([false, '']);
  expect([await repo.filesOn(aborted.branch), await repo.filesOn('main')]).toEqual([['a'], []]);
  expect((await repo.ashore('diff', 'b', '--run', aborted.id)).stdout).toContain('half');
  expect((await json(repo, 'history')).runs).toMatchObject([{ id: aborted.id, state: 'aborted' }]);
  expect(await json(repo, 'abort')).toMatchObject({ exitCode: 0, id: null });
});

test('clean frees archives and their refs, and undelivered work only when it is told to', async () => {
  const repo = await repoWith();
  const delivered = asks('a');
  await repo.run(planOf(delivered));
  await repo.sh('git merge -q --squash ashore/work; git commit -qm "No trailer"');
  await json(repo, 'finish');
  await repo.run(planOf(delivered, asks('b')));
  const { id } = await json(repo, 'abort');
  const archives = () => readdirSync(join(repo.dir, '.git/ashore/.archive'));

  for (const flags of [['--older-than', '1d'], ['--all', '--dry-run'], []]) await json(repo, 'clean', ...flags);
  expect(archives()).toHaveLength(2);
  expect((await repo.ashore('clean', '--older-than', '30')).stderr).toMatch(/with its unit/);
  expect((await json(repo, 'clean', '--all')).kept).toMatchObject([
    { why: expect.stringMatching(/base lacks.*--force/) },
  ]);
  expect(archives()).toEqual([id]);
  await json(repo, 'clean', '--older-than', '0s', '--force');
  expect([archives(), await repo.git('for-each-ref', '--format=%(refname)')]).toEqual([[], 'refs/heads/main']);

  await repo.sh('git reflog expire --expire=now --all; git gc -q --prune=now');
  expect((await repo.run()).state).toBe('done');
  expect(repo.tally('paid')).toEqual(['a', 'b', 'b']);
});

test("abort charges a killed engine's agent, and clean keeps that work and what was left in a claimed worktree", async () => {
  const repo = await repoWith();
  const spends = agent(`touch work; ${reports({ usage: { usd: 1 } })}; ${waitsAt('a')}`);
  repo.plan({ ...spends, branch: 'feature', budget: { usd: 5, per: 'month' }, tasks: [{ id: 'a', prompt: 'Work.' }] });
  const engine = repo.start();
  const shell = await repo.reached('a');
  await repo.kill(engine);
  repo.open('a');
  await until(() => !isRunning(shell));
  const first = await json(repo, 'abort');
  expect(first.branch).toBe(`ashore-archive/${first.id}`);
  expect((await json(repo, 'status', '--run', first.id)).usage.usd).toBe(1);
  expect((await repo.ashore('why', 'a')).stdout).toMatch(/\nThis is from the archived run work-\S+$/);

  repo.plan({ tasks: [{ id: 'byHand', prompt: 'Decide.', agent: 'manual' }] });
  writeFileSync(join((await json(repo, 'claim', 'byHand')).worktree, 'draft'), 'half\n');
  await json(repo, 'abort');
  expect((await repo.ashore('diff', 'byHand')).stdout).toContain('+half');
  expect((await json(repo, 'clean', '--all')).kept.map(({ why }) => why)).toEqual([
    expect.stringContaining('work on a that never landed'),
    expect.stringContaining('work on byHand that never landed'),
  ]);
});

test('abort and clean --force end a run whose other repository has gone', async () => {
  const repo = await repoWith();
  const api = await repoBeside(repo, 'api', { notes: '' });
  await repo.run({ repos: { api: api.dir }, tasks: [{ id: 'a', repo: 'api', run: 'touch a' }] });
  await repo.sh('mv ../api ../moved');
  expect((await json(repo, 'abort')).exitCode).toBe(0);
  expect((await json(repo, 'clean', '--all')).kept).toHaveLength(1);
  expect((await json(repo, 'clean', '--all', '--force')).kept).toEqual([]);
  expect((await json(repo, 'history')).runs).toEqual([]);
});
