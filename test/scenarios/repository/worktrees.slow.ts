import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { executorEnd } from '../crashes/wreckage.js';
import { cutPowerAt, filesBelow, isKept, pausesAt, stopAt, worktreesOf } from './fixtures.js';

const halves = `[ -e $ASHORE_TASK.first ] || ${tallies('began')}; touch $ASHORE_TASK.first
  ${tallies('where', '$ASHORE_TASK $PWD')}; ${waitsAt('half')}; touch $ASHORE_TASK.second`;
const prompted = (...ids) => ids.map((id) => ({ id, prompt: id }));

test('a worktree, a ref or both that were deleted by hand are restored or made anew, as the preview says', async () => {
  const repo = await repoWith();
  const ids = ['intact', 'folder', 'ref', 'both', 'record', 'stranger', 'theirs'];
  repo.plan({ ...agent(halves), jobs: ids.length, tasks: prompted(...ids) });
  await stopAt(repo, 'half', ids.length);
  const at = Object.fromEntries(repo.tally('where').map((line) => line.split(' ')));
  const dropRefs = (id) =>
    repo.sh(`git for-each-ref --format='delete %(refname)' 'refs/ashore/work/${id}-*/*' | git update-ref --stdin`);

  for (const id of ['folder', 'both', 'stranger', 'theirs']) rmSync(at[id], { recursive: true });
  await dropRefs('both');
  await repo.sh(`rm -r ${at.record}/.git; git gc -q --prune=now`);
  await dropRefs('ref');
  await repo.git('worktree', 'add', '-q', '--detach', at.theirs);
  mkdirSync(at.stranger);
  for (const id of ['stranger', 'theirs']) writeFileSync(join(at[id], 'notes'), 'mine');

  const before = filesBelow(repo.scratch);
  const { actions } = await repo.run(null, '--dry-run');
  expect(filesBelow(repo.scratch)).toEqual(before);
  expect(Object.fromEntries(actions.map(({ task, worktree }) => [task, worktree]))).toEqual({
    ...{ intact: 'reuse', folder: 'restore', ref: 'reuse', both: 'create' },
    ...{ record: 'reuse', stranger: 'restore', theirs: 'restore' },
  });

  repo.open('half');
  const run = await repo.run();
  expect(run.tasks.map(({ state, attempts }) => [state, attempts])).toEqual(ids.map(() => ['landed', 1]));
  expect(await repo.filesOn(run.branch)).toEqual(ids.flatMap((id) => [`${id}.first`, `${id}.second`]).sort());
  expect(repo.tally('began').slice(ids.length)).toEqual(['both']);
  for (const id of ['stranger', 'theirs']) {
    expect(readdirSync(at[id]).filter((name) => name !== '.git')).toEqual(['notes']);
    expect(run.warnings.join()).toContain(`${at[id]} is not a folder that ashore made`);
  }
  expect((await worktreesOf(repo)).sort()).toEqual([at.stranger, at.theirs].sort());

  for (const id of ['stranger', 'theirs']) rmSync(at[id], { recursive: true });
  expect((await repo.ashore('clean', '--json')).json.warnings.join()).not.toContain('not a folder that ashore made');
});

test('a worktree that is deleted under its executor costs no attempt', async () => {
  const repo = await repoWith();
  const run = await repo.run({
    tasks: [{ id: 'a', run: 'if mkdir "$SCRATCH/once"; then rm -rf "$PWD"; fi; touch a' }],
  });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 1 });
});

test('the worktrees of a repository that was deleted lend nothing to a new one at its path', async () => {
  const repo = await repoWith({ old: '' });
  repo.plan({ tasks: [{ id: 'a', run: `touch a; ${waitsAt('a')}` }] });
  await cutPowerAt(repo, 'a');
  await repo.sh('rm -rf .git old; git init -q');
  await repo.commit({ new: '' });
  repo.open('a');
  const run = await repo.run();
  expect(run.states()).toEqual(['landed']);
  expect(await repo.filesOn(run.branch)).toEqual(['a', 'new']);
});

test('cancelled and blocked work is under a ref, and clean removes what it previewed and follows no link', async () => {
  const repo = await repoWith({ '.gitignore': 'ignored\n' });
  await repo.sh('mkdir "$SCRATCH/outside"; head -c 3000000 /dev/zero > "$SCRATCH/outside/precious"');
  const links = 'ln -s "$SCRATCH/outside" ignored; ln -s "$SCRATCH/outside" tracked';
  repo.plan({
    tasks: [
      { id: 'cancelled', run: `touch draft; ${links}; ${waitsAt('draft')}` },
      { id: 'fails', run: `head -c 100000 /dev/urandom > attempt; ${links}; false` },
      { id: 'lands', run: 'echo said; touch lands' },
    ],
  });
  const engine = repo.start();
  await repo.reached('draft');
  expect((await repo.ashore('clean')).exitCode).toBe(4);
  await repo.ashore('cancel', 'cancelled');
  expect((await repo.finish(engine)).states()).toEqual(['blocked', 'blocked', 'landed']);

  const [worktrees, before] = [await worktreesOf(repo), filesBelow(repo.scratch)];
  const preview = (await repo.ashore('clean', '--dry-run', '--logs', '--json')).json;
  expect(filesBelow(repo.scratch)).toEqual(before);
  const pathsOf = (wanted) => preview.removed.flatMap(({ kind, path }) => (kind === wanted ? path : []));
  expect(pathsOf('worktree')).toEqual(worktrees.sort());
  expect(pathsOf('logs')).toEqual([expect.stringContaining('/lands-')]);
  expect(preview.bytes).toBeGreaterThan(100_000);
  expect(preview.bytes).toBeLessThan(3_000_000);

  const { stdout } = await repo.ashore('clean', '--logs');
  for (const { path } of preview.removed) expect([stdout.includes(path), existsSync(path)]).toEqual([true, false]);
  expect(stdout).toMatch(/That freed [\d.]+ kB/);
  expect(await worktreesOf(repo)).toEqual([]);
  expect(readdirSync(join(repo.scratch, 'outside'))).toEqual(['precious']);
  await repo.git('gc', '-q', '--prune=now');
  expect([await isKept(repo, 'draft'), await isKept(repo, 'attempt')]).toEqual([true, true]);
});

test('after a power cut, clean spares uncommitted work, and run --fresh puts it under a ref', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [{ id: 'a', run: `touch draft; ${pausesAt('a')}` }] });
  await cutPowerAt(repo, 'a');
  await repo.ashore('clean');
  expect(existsSync(join(repo.tally('where')[0], 'draft')) || (await isKept(repo, 'draft'))).toBe(true);

  const run = await repo.run({ tasks: [touches('a')] }, '--fresh');
  expect(await repo.filesOn(run.branch)).toEqual(['a']);
  expect(await isKept(repo, 'draft')).toBe(true);
});

test('a worktree that cannot be deleted is a warning, and is tried again', async () => {
  const repo = await repoWith({ '.gitignore': 'deep\ncache\n' });
  // With `rm` failing, a path longer than the system allows stops even root. A read-only folder must stop nobody.
  const { PATH } = repo.env;
  await repo.sh(`mkdir ../bin; printf '#!/bin/sh\\nexit 1\\n' > ../bin/rm; chmod +x ../bin/rm`);
  repo.env.PATH = `${repo.scratch}/bin:${PATH}`;
  const nest = `for (let n = 0; n < 25; n++) { fs.mkdirSync("d".repeat(200)); process.chdir("d".repeat(200)) }`;
  const litter = `mkdir -p deep cache/mod; touch cache/mod/file; chmod -R a-w cache; (cd deep; node -e '${nest}')`;
  const run = await repo.run({ tasks: [{ id: 'a', run: `${tallies('where', '$PWD')}; touch a; ${litter}` }] });
  const folder = dirname(repo.tally('where')[0]);
  try {
    expect([run.exitCode, run.states()]).toEqual([0, ['landed']]);
    expect(run.warnings).toEqual([expect.stringMatching(/could not be removed.*ashore clean/)]);
    expect(run.warnings[0].length).toBeLessThan(500);
    const failed = await repo.ashore('clean');
    expect(failed.stdout).toContain('could not be removed');
    expect(failed.stdout).not.toMatch(/nothing to remove|freed/);
  } finally {
    await repo.sh(`PATH='${PATH}' rm -rf ${folder}/*/deep`);
  }
  expect((await repo.run()).warnings).toEqual([]);
  expect(existsSync(folder)).toBe(false);
});

/** A run whose engine was killed, and whose executor has ended since, so that its work is only in its worktree. */
async function withUncollectedWork() {
  const repo = await repoWith({ '.gitignore': 'installed\n' });
  repo.plan({
    ...agent(`${tallies('starts')}; touch $ASHORE_TASK; ${waitsAt('end')}`),
    ...{ setup: 'pwd > installed', verify: 'test "$(cat installed)" = "$PWD"', tasks: prompted('a') },
  });
  const engine = repo.start();
  await repo.reached('end');
  await repo.kill(engine);
  repo.open('end');
  await executorEnd(repo, 'a');
  return repo;
}

test('the worktrees follow a repository that was moved, and no executor runs again', async () => {
  const repo = await withUncollectedWork();
  await repo.sh('mv ../repo ../moved');
  repo.dir = join(repo.scratch, 'moved');

  const run = await repo.run();
  expect([run.state, run.warnings, repo.tally('starts')]).toEqual(['done', [], ['a']]);
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'a']);
  expect(await worktreesOf(repo)).toEqual([]);
});

test("a copy of a repository leaves the original's worktrees alone", async () => {
  const repo = await withUncollectedWork();
  await repo.sh('cp -a ../repo ../copy');
  expect((await repo.run(null, '-C', '../copy')).state).toBe('done');
  expect(repo.tally('starts')).toEqual(['a', 'a']);

  expect((await repo.run()).state).toBe('done');
  expect(repo.tally('starts')).toEqual(['a', 'a']);
});
