import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies } from '../../driver.js';

/** A repository with the submodule `vendor/lib` at the first of its two commits. That has a submodule of its own. */
async function repoWithSubmodule() {
  const repo = await repoWith();
  await repo.sh(`git config --global protocol.file.allow always
    git init -q ../inner; (cd ../inner; touch core; git add .; git commit -qm Core)
    git init -q ../lib; (cd ../lib; git submodule -q add ../inner; echo 1 > version; echo '*.o' > .gitignore
      git add .; git commit -qm One; echo 2 > version; git commit -qam Two; git tag v2)
    git submodule -q add ../lib vendor/lib; git -C vendor/lib checkout -q HEAD^; git commit -qam Vendor
    git submodule -q update --init --recursive`);
  return repo;
}

test("submodules come from the user's own clones, follow a bump, and are cleaned between tasks", async () => {
  const repo = await repoWithSubmodule();
  await repo.sh('rm -rf ../lib ../inner; git config --global --unset protocol.file.allow');
  const run = await repo.run({
    ...{ setup: 'touch vendor/lib/built.o vendor/lib/stamp', infraRetries: 0 },
    verify: 'test -e vendor/lib/inner/core -a -e vendor/lib/built.o',
    tasks: [
      { id: 'bump', run: 'cd vendor/lib; touch litter.o; git checkout -q v2', verify: 'grep 2 vendor/lib/version' },
      { id: 'use', needs: 'bump', run: 'test ! -e vendor/lib/litter.o && cp vendor/lib/version used' },
    ],
  });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.git('show', `${run.branch}:used`)).toBe('2');
  expect(await repo.sh('cat vendor/lib/version; git status --porcelain')).toBe('1\n?? ashore.yaml');
});

test("a submodule that the user has not cloned is fetched, and the repository's settings stay as they were", async () => {
  const repo = await repoWithSubmodule();
  await repo.sh('git submodule -q deinit -f --all; rm -rf .git/modules');
  const settings = () => readFileSync(join(repo.dir, '.git/config'), 'utf8');
  const before = settings();
  const run = await repo.run({ infraRetries: 0, tasks: [{ id: 'use', run: 'cp vendor/lib/inner/core used' }] });
  expect(run.states()).toEqual(['landed']);
  expect(settings()).toBe(before);
});

test('work inside a submodule or a nested repository does not land, and its worktree is kept', async () => {
  const repo = await repoWithSubmodule();
  const where = tallies('where', '$ASHORE_TASK $PWD');
  const commits = 'cd vendor/lib; echo mine > version; git commit -qam Mine';
  const run = await repo.run({
    ...agent(`${where}; touch try-$ASHORE_ATTEMPT; if [ $ASHORE_ATTEMPT = 1 ]; then ${commits}; fi`),
    jobs: 1,
    tasks: [
      { id: 'edits', run: `${where}; echo mine > vendor/lib/version` },
      { id: 'commits', prompt: 'Change the library.', attempts: 2 },
      { id: 'nests', run: `${where}; git init -q app; echo mine > app/version` },
      { id: 'clean', run: 'grep -q 1 vendor/lib/version && test ! -e app && touch clean' },
    ],
  });
  expect(run.states()).toEqual(['blocked', 'blocked', 'blocked', 'landed']);

  const { kept } = (await repo.ashore('clean', '--json')).json;
  const at = Object.fromEntries(repo.tally('where').map((line) => line.split(' ')));
  for (const [id, inner] of Object.entries({ edits: 'vendor/lib', commits: 'vendor/lib', nests: 'app' })) {
    expect(run.task(id).reason.message).toContain(inner);
    expect(kept).toContainEqual({ path: at[id], why: expect.stringContaining(inner) });
    expect(readFileSync(join(at[id], inner, 'version'), 'utf8')).toBe('mine\n');
  }
});

test('an agent that dissolves its nested repository lands its files', async () => {
  const repo = await repoWith();
  const scaffold = 'git init -q app; cd app; touch main; git add .; git commit -qm Scaffold';
  const run = await repo.run({
    ...agent(`${tallies('where', '$PWD')}; if [ $ASHORE_ATTEMPT = 1 ]; then ${scaffold}; else rm -rf app/.git; fi`),
    tasks: [{ id: 'app', prompt: 'Make an app.' }],
  });
  expect(run.task('app')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(await repo.filesOn(run.branch)).toEqual(['app/main']);
  expect(existsSync(repo.tally('where')[0])).toBe(false);
});
