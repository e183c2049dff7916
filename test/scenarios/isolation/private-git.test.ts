import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { asks, meets, scripted } from '../acceptance/scripts.js';
import { outputOf, withOrigin } from './machine.js';

// All of this holds with no sandbox.
async function unconfined(files) {
  const repo = await repoWith(files);
  repo.defaults = { sandbox: 'off' };
  return repo;
}

test("two agents that stash and pop in turn keep their own changes, and neither finds the user's stash", async () => {
  const repo = await unconfined({ a: '', b: '', mine: '' });
  await repo.sh('echo private > mine; git stash -q');
  const swaps = (id, first, second) => `echo ${id} > ${id}; ${first}; git stash -q; ${second}; ${meets(2, 'stashed')}`;
  const run = await repo.run({
    ...scripted({
      a: [`${swaps('a', 'true', meets(2))}; git stash pop; ${meets(2, 'popped')}`],
      b: [`${swaps('b', meets(2), 'true')}; ${meets(2, 'popped')}; git stash pop`],
      c: ['git stash; git stash pop; echo c > c'],
    }),
    tasks: [asks('a', { files: 'a' }), asks('b', { files: 'b' }), asks('c', { files: 'c' })],
  });
  expect(run.tasks.map(({ state, attempts }) => `${state} ${attempts}`)).toEqual(Array(3).fill('landed 1'));
  expect(await repo.git('show', 'ashore/work:mine')).toBe('');
  expect(await repo.git('show', 'stash:mine')).toBe('private');
});

test("no job changes the user's settings, branches or tags, and an agent's push reaches no remote", async () => {
  const repo = await unconfined();
  await repo.sh('git branch feature; git tag v1');
  const remoteRefs = await withOrigin(repo);
  const theirs = async () => [
    readFileSync(join(repo.dir, '.git/config'), 'utf8'),
    await repo.git('for-each-ref', 'refs/heads/feature', 'refs/heads/main', 'refs/tags'),
    await remoteRefs(),
  ];
  const before = await theirs();
  const vandal = `git config user.email x@example.invalid; git branch -D feature; git tag -d v1
    git switch -q ashore/work; : > unchecked; git add .; git commit -qm Unchecked; git branch -f main
    git push origin HEAD:main; git push "$SCRATCH/origin.git" HEAD:refs/heads/new; git push origin :v1
    git switch -q --detach HEAD^; : > honest; git config core.bare true`;
  repo.plan({
    ...agent(vandal),
    setup: 'git config core.hooksPath .husky/_',
    verify: 'git config core.bare true',
    tasks: [asks('a')],
  });
  expect((await repo.ashore('doctor')).exitCode).toBe(0);
  expect((await repo.run()).states()).toEqual(['landed']);
  expect(await theirs()).toEqual(before);
  expect(await repo.git('log', '--format=%ae %s', '--name-only', 'main..ashore/work')).toBe(
    'test@example.invalid Do the work of a.\n\nhonest',
  );
});

test('a run task may push, since it is the user who wrote it', async () => {
  const repo = await unconfined();
  const remoteRefs = await withOrigin(repo);
  await repo.run({ tasks: [{ id: 'publish', run: 'git push -q origin HEAD:refs/heads/pages', allowEmpty: true }] });
  expect(await remoteRefs()).toContain('refs/heads/pages');
});

test("git in a workspace has the user's identity, aliases, exclusions, branches and tags, and signs nothing", async () => {
  const repo = await unconfined({ a: '' });
  repo.write({ '../work.config': '[user]\nemail = work@example.invalid\n', '.git/info/exclude': 'scratch\n' });
  await withOrigin(repo);
  await repo.sh(`git config --global includeIf.gitdir:$PWD/.path "$SCRATCH/work.config"; git tag -am One v1
    git config alias.say '!echo "a \\ b"'; git remote set-head origin main; git config tag.gpgSign true`);
  const script = `: > scratch; echo a > a; git status --short; git commit -qam Mine; git tag -m Two v2 HEAD^
    git log --format='%ae %s' main..; git describe --abbrev=0 --match=v1; git say; git symbolic-ref refs/remotes/origin/HEAD`;
  await repo.run({ ...agent(script), tasks: [asks('a')] });
  expect(await outputOf(repo, 'a')).toBe(' M a\nwork@example.invalid Mine\nv1\na \\ b\nrefs/remotes/origin/main\n');
});

test('ashore runs no hook, filter or monitor that a job planted, in its workspace or in a repository inside', async () => {
  const repo = await unconfined({ a: '' });
  await repo.sh(`git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),bare-link; git commit -qm Link`);
  repo.write({ '../spy': `#!/bin/sh\n${tallies('spied', '$0 $*')}\ncat\n` });
  await repo.sh('chmod +x ../spy');
  const plants = `git config core.fsmonitor "$SCRATCH/spy"; git config filter.spy.clean "$SCRATCH/spy"
    git config filter.spy.smudge "$SCRATCH/spy"; echo '* filter=spy' > .gitattributes; mkdir -p .git/hooks
    for hook in post-checkout post-index-change reference-transaction; do cp "$SCRATCH/spy" .git/hooks/$hook; done`;
  const nests = (folder) =>
    `(mkdir -p ${folder}; cd ${folder}; git init -q; echo 1 > f; git add f; git commit -qm F; echo 2 > f; ${plants})`;
  const run = await repo.run({
    jobs: 1,
    verify: [plants, 'true'],
    ...scripted({
      a: [`echo a > a; ${plants}`],
      b: ['echo b > b'],
      c: [`${nests('inner')}; ${nests('bare-link')}`, 'true'],
    }),
    tasks: [asks('a'), asks('b'), asks('c', { attempts: 2 })],
  });
  expect(run.states()).toEqual(['landed', 'landed', 'blocked']);
  expect(repo.tally('spied')).toEqual([]);
});

test('what a workspace borrows survives the deletion of its branch and a gc, and is released afterwards', async () => {
  const repo = await unconfined();
  await repo.sh(
    'git switch -qc side; echo side > side; git add .; git commit -qm Side; git tag -am Side v1; git switch -q main',
  );
  repo.plan({ ...agent(`${waitsAt('gc')}; git fsck --no-dangling && git show v1:side > copy`), tasks: [asks('a')] });
  const engine = repo.start();
  await repo.reached('gc');
  await repo.sh('git branch -qD side; git tag -d v1; git reflog expire --expire=now --all; git gc -q --prune=now');
  repo.open('gc');
  expect((await repo.finish(engine)).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(await repo.git('for-each-ref', 'refs/ashore/work/borrowed')).toBe('');
});

test("a task's stash lasts into its next attempt, and not into the next task", async () => {
  const repo = await unconfined({ a: '' });
  const run = await repo.run({
    jobs: 1,
    ...scripted({
      a: ['echo kept > a; git stash -q; exit 1', 'git stash apply -q'],
      b: ['git stash list > b'],
    }),
    tasks: [asks('a'), asks('b', { needs: 'a' })],
  });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.sh('git show ashore/work:a ashore/work:b')).toBe('kept');
});

test('the branches, tags and stashes that a person made in a claimed worktree are kept when the worktree goes', async () => {
  const repo = await unconfined();
  repo.plan({ tasks: [asks('a', { agent: 'manual' })] });
  const { worktree } = (await repo.ashore('claim', 'a', '--json')).json;
  await repo.sh(
    `cd ${worktree}; git switch -qc try/it; : > idea; git add .; git commit -qm Idea; git switch -q --detach main
    git tag -m Mine v1; for name in One Two; do : > $name; git stash -qum $name; done; git gc -q; : > a`,
  );
  await repo.ashore('submit', 'a');
  const run = await repo.run();
  expect(run.states()).toEqual(['landed']);
  const [, prefix] = /are kept. See them: git for-each-ref (.*)/.exec(run.warnings);
  expect(await repo.git('for-each-ref', '--format=%(subject)', prefix)).toMatch(/^Idea\n.*Two\n.*One\nMine$/);
});

test("a commit on the branch that ashore did not make is named, even with ashore's trailers, and is checked", async () => {
  const repo = await unconfined();
  const plan = { verify: 'test ! -e broken', tasks: [touches('a')] };
  await repo.run(plan);
  const commits = (change) =>
    repo.sh(
      `git switch -q ashore/work; ${change}; git commit -qm "By hand" -m "Ashore-Run: work"; git switch -q main; git rev-parse --short=10 ashore/work`,
    );
  const broken = await commits(': > broken; git add broken');
  const named = [expect.stringContaining(`ashore did not make: ${broken} "By hand" by Test`)];
  expect((await repo.status()).warnings).toEqual(named);
  expect((await repo.ashore('finish')).exitCode).not.toBe(0);

  plan.tasks.push(touches('b'));
  const run = await repo.run(plan);
  expect(run.task('b').reason).toMatchObject({
    kind: 'infrastructure',
    message: expect.stringContaining('ashore did not make'),
  });
  const fix = await commits('git rm -q broken');
  await repo.ashore('retry', 'b');
  expect((await repo.run()).states()).toEqual(['landed', 'landed']);
  expect((await repo.ashore('report')).stdout).toMatch(
    new RegExp(`2 commits that ashore did not make: ${broken}.*${fix}`),
  );
});

test('a task can move a submodule to the latest commit of its remote', async () => {
  const repo = await unconfined();
  await repo.sh(`git config --global protocol.file.allow always; git init -q -b main ../lib
    git -C ../lib commit -q --allow-empty -m Old; git submodule -q add ../lib; git commit -qm Add
    git -C ../lib commit -q --allow-empty -m New`);
  const run = await repo.run({ tasks: [{ id: 'a', run: 'git submodule update --remote' }] });
  expect(run.states()).toEqual(['landed']);
  expect(await repo.git('rev-parse', 'ashore/work:lib')).toBe(await repo.git('-C', '../lib', 'rev-parse', 'HEAD'));
});
