import { existsSync, readFileSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { filesBelow, worktreesOf } from './fixtures.js';

test('staged, unstaged and untracked changes, the stash, HEAD and the settings are as before, and only two hooks ran', async () => {
  const repo = await repoWith({ staged: '1\n', unstaged: '1\n', stashed: '1\n' });
  repo.plan({ verify: 'test ! -e untracked', tasks: [{ id: 'edit', run: 'echo task >> unstaged' }, touches('b')] });
  await repo.sh(`git switch -qc topic; echo 2 > stashed; git stash -q
    echo 2 > staged; git add staged; echo 2 > unstaged; echo 2 > untracked`);
  const hooks = ['pre-commit', 'commit-msg', 'post-commit', 'post-checkout', 'post-merge', 'post-index-change'];
  repo.write(Object.fromEntries(hooks.map((hook) => [`.git/hooks/${hook}`, `#!/bin/sh\n${tallies('hook', hook)}\n`])));
  await repo.sh('chmod +x .git/hooks/*');
  const theirs = () =>
    Object.entries(filesBelow(repo.dir)).filter(([path]) => !/^\.git\/(objects|worktrees)|^\.git\/.*ashore/.test(path));
  const before = theirs();

  expect((await repo.run()).states()).toEqual(['landed', 'landed']);
  expect(theirs()).toEqual(before);
  expect(await repo.git('show', 'ashore/work:unstaged')).toBe('1\ntask');
  expect(await worktreesOf(repo)).toEqual([]);
  expect([...new Set(repo.tally('hook'))]).toEqual(['pre-commit', 'commit-msg']);
  await repo.commit({ mine: '' });
  expect(repo.tally('hook')).toContain('post-commit');
});

test('a landing waits while the integration branch is checked out, and says where', async () => {
  const repo = await repoWith();
  const look = join(repo.scratch, 'look');
  repo.plan({ tasks: [{ id: 'a', run: `${tallies('ran')}; ${waitsAt('a')}; touch a` }] });
  const engine = repo.start();
  await repo.reached('a');
  await repo.git('worktree', 'add', '-q', look, 'ashore/work');
  repo.open('a');

  const run = await repo.finish(engine);
  expect(run.exitCode).toBe(3);
  expect(run.task('a').waiting).toMatchObject({ kind: 'checkout', message: expect.stringContaining(look) });
  expect(run.task('a').waiting.remedy).toContain('git switch --detach');
  expect(await repo.git('-C', look, 'status', '--porcelain')).toBe('');

  const held = await worktreesOf(repo);
  const fresh = await repo.run(null, '--fresh');
  expect(fresh.error.remedy).toContain('git switch --detach');
  expect(await worktreesOf(repo)).toEqual(held);

  await repo.git('-C', look, 'switch', '--detach');
  expect((await repo.run()).states()).toEqual(['landed']);
  expect(repo.tally('ran')).toEqual(['a']);
});

test('forty worktrees are in use at once, each with a slot and ten ports of its own', async () => {
  const repo = await repoWith({ file: '' });
  await repo.sh('git remote add origin .; git fetch -q origin; git branch -qu origin/main');
  const run = `test -e file && ${tallies('slots', '$ASHORE_SLOT $ASHORE_PORT')} && cat "$SCRATCH/gate"`;
  // They wait on a pipe, because forty polling shells would take more of the machine than the run does.
  await repo.sh('mkfifo "$SCRATCH/gate"');
  repo.plan({
    ...{ jobs: 40, infraRetries: 0 },
    tasks: Array.from({ length: 40 }, (_, index) => ({ id: `t${index}`, run })),
  });
  const engine = repo.start();
  await until(() => repo.tally('slots').length === 40);

  expect(await worktreesOf(repo)).toHaveLength(40);
  const given = repo.tally('slots').map((line) => line.split(' ').map(Number));
  expect(new Set(given.map(([slot]) => slot)).size).toBe(40);
  expect(new Set(given.flatMap(([, port]) => Array.from({ length: 10 }, (_, n) => port + n))).size).toBe(400);
  await repo.kill(engine);
});

test('two runs never share a slot, and setup and checks are told theirs too', async () => {
  const repo = await repoWith();
  const note = (kind) => tallies('ports', `${kind} $PWD $ASHORE_SLOT $ASHORE_PORT`);
  const plan = (name) =>
    JSON.stringify({
      setup: note('setup'),
      tasks: [{ id: name, run: `${note('run')}; touch a`, verify: `${note('check')}; ${waitsAt('both')}` }],
    });
  repo.write({ 'one.json': plan('one'), 'two.json': plan('two') });
  const engines = ['one.json', 'two.json'].map((file) => repo.start(['run', '--json', '-f', file]));
  await repo.reached('both', 2);
  const lines = repo.tally('ports').map((line) => line.split(' '));
  repo.open('both');

  for (const engine of engines) expect((await repo.finish(engine)).states()).toEqual(['landed']);
  const distinct = (pick) => new Set(lines.map((line) => String(pick(line)))).size;
  expect(distinct(([kind]) => kind)).toBe(3);
  expect([distinct((line) => line.slice(1)), distinct((line) => line[2]), distinct((line) => line[3])]).toEqual([
    4, 4, 4,
  ]);
});

test("neither a run nor a look at it takes the checkout's index.lock", async () => {
  const repo = await repoWith({ file: '1' });
  // A stale time makes any git command that may refresh the index do so.
  await repo.sh('touch -t 202001010000 file');
  repo.plan({ tasks: [touches('a'), { id: 'b', needs: 'a', run: `${waitsAt('b')}; touch b` }] });
  const seen = new Set();
  const watcher = watch(join(repo.dir, '.git'), (_, name) => seen.add(name)).unref();
  const written = statSync(join(repo.dir, '.git/index')).mtimeMs;

  const engine = repo.start();
  await repo.reached('b');
  expect((await repo.status()).states()).toEqual(['landed', 'executing']);
  expect((await repo.ashore('diff', 'a')).stdout).toContain('+a');
  expect([seen.has('index.lock'), statSync(join(repo.dir, '.git/index')).mtimeMs]).toEqual([false, written]);

  await repo.git('status');
  await until(() => seen.has('index.lock'));
  watcher.close();
  repo.write({ '.git/index.lock': 'theirs' });
  repo.open('b');
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'landed']);
  expect(readFileSync(join(repo.dir, '.git/index.lock'), 'utf8')).toBe('theirs');
});

test("whatever an executor does with git, what counts is its worktree's content", async () => {
  const repo = await repoWith({ '.gitignore': '*.log\n', hidden: 'old\n', clash: 'old\n' });
  const commits = (file) => `echo 1 > ${file}; git add ${file}; git commit -qm ${file}`;
  const scripts = {
    commits: `${commits('one')}; ${commits('undone')}; rm undone; echo 1 > two`,
    switches: `git switch -qc side; ${commits('three')}`,
    rebases: `echo x > clash; git commit -qam x; git branch x; git switch -q --detach HEAD^
      echo y > clash; git commit -qam y; git rebase x; echo settled > clash`,
    orphans: 'git checkout -q --orphan nothing; echo 1 > four',
    hides:
      'git update-index --assume-unchanged hidden; echo new > hidden; touch "$(git rev-parse --git-dir)/index.lock"',
    forces: 'touch kept.log dropped.log; git add -f kept.log',
    reinits: 'rm -r .git; git init -q; echo 1 > five',
    after: 'test -z "$(git status --porcelain)" && ! git symbolic-ref -q HEAD && touch six',
  };
  const run = await repo.run({ jobs: 1, tasks: Object.entries(scripts).map(([id, run]) => ({ id, run })) });

  expect(run.states()).toEqual(Array(8).fill('landed'));
  expect((await repo.filesOn(run.branch)).join(' ')).toBe(
    '.gitignore clash five four hidden kept.log one six three two',
  );
  expect(await repo.git('show', `${run.branch}:clash`, `${run.branch}:hidden`)).toBe('settled\nnew');
  expect(await repo.git('rev-list', '--count', run.branch)).toBe('9');
  expect(await repo.git('branch', '--list', 'side', 'x')).toBe('');
});

test('an executor that commits on the integration branch does not get round the checks', async () => {
  const repo = await repoWith();
  const onBranch = (file) => `git switch -q ashore/work; touch ${file}; git add ${file}; git commit -qm Direct`;
  const run = await repo.run({
    ...{ jobs: 1, verify: 'test ! -e bad' },
    tasks: [
      { id: 'bad', run: onBranch('bad') },
      { id: 'good', run: `${onBranch('good')}; git switch -q --detach` },
    ],
  });
  expect(run.states()).toEqual(['blocked', 'landed']);
  expect(await repo.git('log', '--format=%s', run.branch)).toBe('good\nStart');
  expect(await repo.filesOn(run.branch)).toEqual(['good']);
  expect(await repo.filesOn(run.task('bad').work)).toEqual(['bad']);
  expect(existsSync(join(repo.dir, 'good'))).toBe(false);
});
