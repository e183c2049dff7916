import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { endProcesses } from '../../../dist/actors/jobs/processes.js';
import { repoBeside } from '../../beside.js';
import { repoWith, tallies, touches, waitsAt } from '../../driver.js';

const finish = async (repo, ...flags) => {
  const { exitCode, json } = await repo.ashore('finish', '--json', ...flags);
  return { exitCode, ...json };
};

test('finish leaves alone whatever is not ready, and then brings the base and its checkout along', async () => {
  const repo = await repoWith({ notes: 'one\n', '.gitignore': 'b\n' });
  const tasks = [{ id: 'a', run: `${waitsAt('a')}; mkdir a; echo a > a/a; : > .gitignore; echo b > b` }];
  repo.plan({ verify: tallies('checked', 'x'), tasks });
  expect(await finish(repo)).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringMatching(/has not started/) },
  });
  const engine = repo.start();
  await repo.reached('a');
  expect(await finish(repo)).toMatchObject({ exitCode: 4, error: { kind: 'busy' } });
  await repo.kill(engine);
  expect((await finish(repo)).error.message).toMatch(/is interrupted, with a still to do/);
  repo.open('a');
  await repo.run();
  const [start, tip] = (await repo.git('rev-parse', 'main', 'ashore/work')).split('\n');
  const checks = repo.tally('checked').length;

  repo.write({ notes: 'mine\n' });
  expect((await finish(repo)).error.message).toMatch(/uncommitted changes \(notes\)/);
  expect(await repo.sh('cat notes; git checkout -q notes; echo mine > a; echo mine > b')).toBe('mine');
  expect((await finish(repo)).error.message).toMatch(/untracked files that the work would overwrite \(a, b\)/);
  expect(await repo.sh('cat a b; rm a b; git rev-parse main')).toBe(`mine\nmine\n${start}`);

  const { exitCode, stdout } = await repo.ashore('finish');
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/main went forward to .*passed 1 check.*archived/s)]);
  expect(await repo.sh('git rev-parse HEAD; cat a/a; git status --porcelain')).toBe(`${tip}\na\n?? ashore.yaml`);
  expect(repo.tally('checked')).toHaveLength(checks);
  expect(await repo.git('branch', '--list', 'ashore/*')).toBe('');
  expect((await repo.status()).state).toBe('new');
  expect(await finish(repo)).toMatchObject({ exitCode: 0, state: 'finished' });
});

test('a base that has moved is merged and checked first, in every repository before any is changed', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  const api = await repoBeside(repo, 'api', { notes: 'one\n' });
  const slowly = `if [ -e slow ]; then ${tallies('slow', 'x')}; ${waitsAt('check')}; fi`;
  await repo.run({
    repos: { api: '../api' },
    tasks: [touches('a', { verify: slowly }), touches('b', { repo: 'api', verify: 'test ! -e poison' })],
  });
  // The base is the branch that the run started on, and not the one that is current now.
  await repo.commit({ slow: '' });
  await repo.sh('git switch -qc elsewhere; echo mine > notes');
  const bases = () => repo.sh('git rev-parse main; git -C ../api rev-parse main; git -C ../api status --porcelain');

  await api.commit({ b: 'theirs\n' });
  let before = await bases();
  expect(await finish(repo)).toMatchObject({
    exitCode: 1,
    arrivals: [{ outcome: 'ready' }, { repo: 'api', outcome: 'conflict', conflicts: ['b'] }],
  });
  expect([await bases(), repo.tally('slow')]).toEqual([before, []]);

  await api.sh('git mv b poison; git commit -qm Poison');
  before = await bases();
  const killed = repo.start(['finish']);
  await repo.reached('check');
  await repo.kill(killed);
  repo.open('check');
  expect(await finish(repo)).toMatchObject({
    exitCode: 1,
    arrivals: [{ outcome: 'ready' }, { outcome: 'failed', message: expect.stringMatching(/test ! -e poison/) }],
  });
  expect(await bases()).toBe(before);

  await api.sh('git rm -q poison; git commit -qm Cure');
  const { arrivals, state } = await finish(repo);
  expect([state, repo.tally('slow')]).toEqual(['finished', ['x']]);
  expect(arrivals[0].checked).toMatchObject({ tree: await repo.git('rev-parse', 'main^{tree}'), commands: [slowly] });
  expect(await repo.filesOn('main')).toEqual(['a', 'notes', 'slow']);
  expect(await repo.sh('git branch --show-current; cat notes; ls')).toBe('elsewhere\nmine\nashore.yaml\nnotes\nslow');
  expect(await api.sh('cat b; git status --porcelain; git branch --list "ashore/*"')).toBe('b');
});

test('a check that is stopped changes nothing, and a base that moves during one is checked again', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  await repo.run({
    verify: `if [ -e first ]; then ${tallies('saw', '$(ls | xargs)')}; ${waitsAt('check')}; fi`,
    tasks: [touches('a')],
  });
  await repo.commit({ first: '' });
  const stopped = repo.start(['finish']);
  await repo.reached('check');
  await repo.ashore('stop');
  expect([(await stopped).exitCode, await repo.filesOn('main')]).toEqual([130, ['first', 'notes']]);

  const finishing = repo.start(['finish']);
  await repo.reached('check', 2);
  await repo.commit({ second: '' });
  repo.open('check');
  expect((await finishing).exitCode).toBe(0);
  expect(repo.tally('saw')).toEqual(['a first notes', 'a first notes', 'a first notes second']);
  expect(await repo.filesOn('main')).toEqual(['a', 'first', 'notes', 'second']);
});

test('killed with its git half-way through the checkout, and again while archiving, it completes', async () => {
  const repo = await repoWith({ '.gitattributes': 'm filter=slow\n', gone: 'gone\n', z: 'old\n' });
  await repo.run({ tasks: [{ id: 'a', run: 'rm gone; for file in a m z; do echo new > $file; done' }] });
  const tip = await repo.git('rev-parse', 'ashore/work');
  await repo.git('config', 'filter.slow.smudge', `${waitsAt('smudge')}; cat`);

  let killed = repo.start(['finish']);
  await repo.reached('smudge');
  await repo.kill(killed);
  await endProcesses(() => repo.processes().filter(({ program }) => program === 'git'), 0);
  repo.open('smudge');
  expect(await repo.sh('cat a z; ls .git/index.lock')).toBe('new\nold\n.git/index.lock');

  // What the user has written since is not the move's to overwrite.
  repo.write({ z: 'mine\n' });
  expect((await finish(repo)).error.message).toMatch(/uncommitted changes/);
  expect(readFileSync(join(repo.dir, 'z'), 'utf8')).toBe('mine\n');
  repo.write({ z: 'old\n' });

  const hook = `#!/bin/sh\nif [ "$1" = committed ] && grep -q ashore-archive; then ${waitsAt('archive')}; fi\n`;
  repo.write({ '.git/hooks/reference-transaction': hook });
  await repo.sh('chmod +x .git/hooks/reference-transaction');
  killed = repo.start(['finish']);
  await repo.reached('archive');
  await repo.kill(killed);
  repo.open('archive');
  expect(existsSync(repo.stateOf())).toBe(true);

  expect(await finish(repo)).toMatchObject({ exitCode: 0, state: 'finished' });
  expect(await repo.sh('git rev-parse HEAD; cat a m z; git status --porcelain')).toBe(
    `${tip}\nnew\nnew\nnew\n?? ashore.yaml`,
  );
  expect(readdirSync(repo.stateOf('.archive'))).toHaveLength(1);
});

test('a base that was renamed is reached with --into', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a')] });
  await repo.git('branch', '-m', 'main', 'trunk');
  expect((await finish(repo)).error.remedy).toMatch(/: ashore finish --into <branch>$/);
  expect((await finish(repo, '--into', 'trunk')).state).toBe('finished');
  expect(await repo.filesOn('trunk')).toEqual(['a']);
});

test.each([
  [
    'amended',
    'echo x > secret; echo x > kept; git add .; git commit -qm Oops',
    'git rm -q secret; git commit -q --amend -m Kept',
  ],
  [
    'reset',
    'git commit -q --allow-empty -m Kept; echo x > secret; git add .; git commit -qm Oops',
    'git reset -q --hard HEAD^',
  ],
  [
    'amended at its root',
    'echo x > secret; git add .; git commit -q --amend -m Oops',
    'git rm -q secret; git commit -q --amend -m Kept',
  ],
])('a base that was %s does not get the dropped commit back', async (_, blunder, rewrite) => {
  const repo = await repoWith({ notes: '' });
  await repo.sh(blunder);
  await repo.run({ verify: tallies('saw', '$(ls | xargs)'), tasks: [{ id: 'a', run: `${tallies('ran')}; echo > a` }] });
  await repo.sh(rewrite);
  const before = await repo.git('rev-parse', 'main');
  const { exitCode, error } = await finish(repo);
  expect([exitCode, error?.message]).toEqual([2, expect.stringMatching(/^main was rewritten/)]);
  expect(await repo.git('rev-parse', 'main')).toBe(before);

  await repo.follow(error.remedy);
  expect((await finish(repo)).state).toBe('finished');
  expect(await repo.git('log', '--format=%s', 'main')).not.toContain('Oops');
  expect(await repo.sh('git branch --show-current; ls a; test ! -e secret')).toBe('main\na');
  expect([repo.tally('ran'), repo.tally('saw').at(-1)]).toEqual([['a'], (await repo.filesOn('main')).join(' ')]);
});

test('commits that the branch delivered to never had are no sign of a rewrite', async () => {
  const repo = await repoWith();
  await repo.git('branch', 'release');
  await repo.commit({ ahead: '' });
  await repo.run({ tasks: [touches('a')] });
  expect((await finish(repo, '--into', 'release')).state).toBe('finished');
  expect(await repo.filesOn('release')).toEqual(['a', 'ahead']);

  await repo.sh('git switch -qc feature; git commit -q --allow-empty -m Mine; git switch -q main');
  await repo.run({ branch: 'feature', tasks: [touches('b')] });
  await repo.commit({ later: '' });
  expect((await finish(repo)).state).toBe('finished');
  expect(await repo.filesOn('main')).toEqual(['ahead', 'b', 'later']);
});

test('a base that is behind its fetched upstream is synced first, so that it can be pushed', async () => {
  const repo = await repoWith({ notes: '' });
  await repo.sh('git init -q --bare -b main ../origin; git remote add origin ../origin; git push -qu origin main');
  await repo.run({ tasks: [touches('a')] });
  await repo.sh('git clone -q ../origin ../theirs');
  const theyPush = (file) =>
    repo.sh(`(cd ../theirs; : > ${file}; git add .; git commit -qm ${file}; git push -q); git fetch -q`);
  const refused = async () => {
    const before = await repo.git('rev-parse', 'main', 'ashore/work');
    const { exitCode, error } = await finish(repo);
    expect([exitCode, error?.message]).toEqual([
      2,
      expect.stringMatching(/^main is behind origin\/main by \d commits?,/),
    ]);
    expect([error.remedy, await repo.git('rev-parse', 'main', 'ashore/work')]).toEqual([
      expect.stringContaining('ashore sync'),
      before,
    ]);
    await repo.follow(error.remedy);
  };

  await theyPush('first');
  await refused();
  await repo.git('switch', '-qc', 'elsewhere');
  await theyPush('second');
  await refused();
  await repo.sh('git switch -q main; : > mine; git add mine; git commit -qm Mine');
  await theyPush('third');
  await refused();

  expect((await finish(repo)).state).toBe('finished');
  await repo.git('push', '-q');
  expect(await repo.filesOn('origin/main')).toEqual(['a', 'first', 'mine', 'notes', 'second', 'third']);
});
