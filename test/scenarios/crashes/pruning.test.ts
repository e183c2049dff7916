import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, until, waitsAt } from '../../driver.js';
import { meets } from '../acceptance/scripts.js';

const ids = [...'abc'];
const tasksFor = (first) => ids.map((id) => ({ id, run: `${tallies('starts')}; ${first}; echo ${id} > ${id}` }));

async function expectAllLandedOnce(repo, run) {
  expect([run.exitCode, ...run.states()]).toEqual([0, 'landed', 'landed', 'landed']);
  expect([repo.tally('starts').sort(), await repo.filesOn('ashore/work')]).toEqual([ids, ids]);
  await repo.sh('git fsck --no-dangling; git gc --quiet --prune=now');
}

test.each([
  ['are kept by their refs', 'true'],
  [
    'that have no ref are made again',
    `git for-each-ref --format='delete %(refname)' 'refs/ashore/work/*/*.*' | git update-ref --stdin`,
  ],
])('when git prunes between two runs, queued candidates %s', async (_, meddling) => {
  const repo = await repoWith();
  // Only a candidate on top of another has two of the files. With one worktree for checks, the last is in none.
  const verify = `[ $(ls | grep -c '^[abc]$') -lt 2 ] || { ${waitsAt('candidate')}; }`;
  repo.plan({ jobs: 3, checkJobs: 2, infraRetries: 0, verify, tasks: tasksFor(meets(3)) });
  const engine = repo.start();
  await repo.reached('candidate', 2);
  await repo.kill(engine);
  repo.open('candidate');
  // A worktree's HEAD would keep its candidate.
  await repo.sh(
    `${meddling}; rm -rf "$XDG_STATE_HOME"/ashore/*/*/*/check-* .git/worktrees/*check*; git gc --quiet --prune=now`,
  );
  await expectAllLandedOnce(repo, await repo.run());
});

/** Has `git` do this right after each of its first few `commit-tree` commands. */
async function afterCommitting(repo, script) {
  const real = await repo.sh('command -v git');
  const folder = join(repo.scratch, 'bin');
  mkdirSync(folder);
  const isDue =
    '[ $(grep -c "" "$SCRATCH/commits.tally") -le 5 ] && [ $(($(grep -c "" "$SCRATCH/commits.tally") % 2)) = 1 ]';
  writeFileSync(
    join(folder, 'git'),
    `#!/bin/sh
case "$*" in *commit-tree*) ;; *) exec ${real} "$@";; esac
commit=$(${real} "$@") || exit
${tallies('commits', 'made')}
git() { ${real} "$@"; }
if ${isDue}; then (unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd '${repo.dir}'; ${script}) >&2; fi
echo $commit`,
  );
  chmodSync(join(folder, 'git'), 0o755);
  repo.env.PATH = `${folder}:${repo.env.PATH}`;
}

const dropsBlob = `git diff-tree -r $commit^ $commit | cut -d' ' -f4 | sed 's,^..,.git/objects/&/,' | xargs rm -f`;

test.each([
  ['a whole commit', 'git gc --quiet --prune=now'],
  ["a commit's file", dropsBlob],
  ["a commit's file, in a gc that goes on,", `touch .git/gc.pid; ${dropsBlob}`],
])('when git prunes %s before its ref is made, the work is committed again', async (_, pruning) => {
  const repo = await repoWith();
  await afterCommitting(repo, pruning);
  await expectAllLandedOnce(repo, await repo.run({ jobs: 1, infraRetries: 0, tasks: tasksFor('true') }));
});

test('a ref of the run whose commit is gone is dropped, so that git gc works again', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: tasksFor('true') });
  repo.write({ '.git/refs/ashore/work/a-0/9.1': `${'1'.repeat(40)}\n` });
  await expectAllLandedOnce(repo, await repo.run());
});

test('a landing has git pack its loose objects, unreachable ones too, unless the user has turned that off', async () => {
  const repo = await repoWith();
  await repo.sh(`mkdir ../blobs; cd ../blobs; seq 2500 | split -l 1 -a 3; cd -
    ls ../blobs/* | git hash-object -w --stdin-paths; git config gc.auto 0`);
  const packedAfter = async (id) => {
    expect((await repo.run({ tasks: [{ id, run: `touch ${id}` }] }, '--fresh')).exitCode).toBe(0);
    await until(() => repo.processes().length === 0, 'git to end');
    return Number(/in-pack: (\d+)/.exec(await repo.git('count-objects', '-v'))[1]);
  };
  expect(await packedAfter('a')).toBe(0);
  await repo.git('config', '--unset', 'gc.auto');
  expect(await packedAfter('b')).toBeGreaterThan(2500);
});
