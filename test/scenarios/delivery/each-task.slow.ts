import { renameSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import { repoBeside } from '../../beside.js';
import { repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { closeGitHubs, gitHubFor, ran } from './github.js';

afterEach(closeGitHubs);

const verify = tallies('trees', '$(git rev-parse HEAD^{tree})');
const waits = (pattern) => ({ kind: 'delivery', message: expect.stringMatching(pattern) });

test('deliver: pr gives each task a pull request, and a dependent builds on the base that has its prerequisite', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  const github = await gitHubFor(repo);
  const tasks = [
    { id: 'a', run: 'echo draft > a; echo x > scrap' },
    touches('b'),
    { id: 'c', needs: 'a', run: 'cat a upstream > c; test ! -e scrap; git rev-list HEAD > "$SCRATCH/history"' },
  ];
  const refused = await repo.run({ deliver: 'pr', jobs: 1, verify, tasks });
  expect([refused.exitCode, refused.error.message, repo.tally('trees')]).toEqual([
    2,
    expect.stringMatching(/no remote/),
    [],
  ]);
  const origin = await github.host('shop');

  await github.killAt('PullRequestCreate', 'after', ['run']);
  let run = await repo.run();
  const [a, b] = [origin.pull('a'), origin.pull('b')];
  expect([run.exitCode, run.state, origin.pulls.length]).toEqual([3, 'waiting', 2]);
  expect(run.task('c')).toMatchObject({
    state: 'pending',
    waiting: { ...waits(a.url), remedy: expect.stringContaining(a.url) },
  });
  expect(await origin.filesOn(b.headRefName)).toEqual(['b', 'notes']);
  const tree = await origin.git('rev-parse', `${b.headRefName}^{tree}`);
  expect(run.task('b').delivery).toMatchObject({ state: 'open', url: b.url, checked: { tree } });
  expect([repo.tally('trees'), b.body]).toEqual([expect.arrayContaining([tree]), expect.stringContaining(tree)]);

  a.state = 'CLOSED';
  expect((await repo.run()).task('c').waiting).toMatchObject({
    ...waits(/closed without/),
    remedy: expect.stringMatching(/gh pr reopen/),
  });
  a.state = 'OPEN';

  // A reviewer rewrites it before it is squashed.
  await origin.push(a.headRefName, 'echo final > a; rm scrap');
  const before = await origin.push('main', 'echo theirs > upstream');
  const merge = await origin.merge(a);
  renameSync(origin.bare, `${origin.bare}.away`);
  b.state = 'CLOSED';
  expect((await repo.run()).task('c').waiting).toMatchObject(waits(/Could not fetch from origin/));
  b.state = 'OPEN';
  renameSync(`${origin.bare}.away`, origin.bare);
  await origin.git('update-ref', 'refs/heads/main', before);
  expect((await repo.run()).task('c').waiting).toMatchObject(waits(/merge commit is not in origin\/main yet/));
  await origin.git('update-ref', 'refs/heads/main', merge);

  run = await repo.run();
  const c = origin.pull('c');
  expect([run.exitCode, run.task('c').attempts, origin.pulls.length]).toEqual([0, 1, 3]);
  expect(await repo.sh('cat ../history')).toContain(merge);
  expect(await origin.git('rev-parse', `${c.headRefName}^`)).toBe(merge);
  expect(await origin.git('show', `${c.headRefName}:c`)).toBe('final\ntheirs');
  expect(await origin.filesOn(c.headRefName)).toEqual(['a', 'c', 'notes', 'upstream']);
  const trees = (await repo.git('log', '--first-parent', '--format=%T', 'ashore/work')).split('\n');
  expect(repo.tally('trees')).toEqual(expect.arrayContaining(trees));

  expect((await repo.ashore('why', 'a')).stdout).toMatch(
    /closed without.*was merged as \w+, which is not the tree that was checked/s,
  );
  expect((await repo.ashore('report')).stdout).toContain(`| b | ${b.url} | open | ${tree.slice(0, 10)} |`);
  expect(await repo.ashore('finish')).toMatchObject({ exitCode: 3, stdout: expect.stringContaining(c.url) });
  for (const pull of [b, c]) await origin.merge(pull);
  expect((await repo.ashore('finish', '--json')).json.state).toBe('finished');
});

test('deliver: auto merges only trees that were checked, across repositories, and waits when it is refused', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  const api = await repoBeside(repo, 'api', { notes: 'api\n' });
  const github = await gitHubFor(repo);
  const [origin, apiOrigin] = [await github.host('shop'), await github.host('api', api.dir)];
  const tasks = [
    { id: 'a', wave: 1, run: 'echo two >> notes' },
    // It does not say that it needs `a`, and yet cannot stand without it.
    { id: 'b', wave: 1, run: 'echo three >> notes' },
    touches('c', { wave: 2, repo: 'api' }),
  ];
  origin.refusal = 'A review is required.';
  const run = await repo.run({ deliver: 'auto', jobs: 1, verify, repos: { api: '../api' }, tasks });
  expect([run.exitCode, origin.pulls.length]).toEqual([3, 1]);
  expect(run.tasks.map(({ waiting }) => waiting)).toMatchObject([
    waits(/refused to merge/),
    waits(/conflicts with origin\/main in notes/),
    waits(/needs a in the base/),
  ]);

  // The engine stays for GitHub's own checks, and dies just as the first merge is made.
  await origin.push('main', 'echo x > upstream');
  Object.assign(origin, { refusal: undefined, checksOn: () => [ran('ci')] });
  await github.killAt('PullRequestMerge', 'after', ['run'], async () => {
    await until(async () => /still checking/.test((await repo.status()).task('a').waiting?.message));
    expect(origin.pull('a').state).toBe('OPEN');
    origin.checksOn = () => [ran('ci', 'SUCCESS')];
  });

  const done = await repo.run();
  expect(done.tasks.map(({ delivery }) => [delivery.state, delivery.merge.isChecked])).toEqual(
    Array(3).fill(['merged', true]),
  );
  expect(await origin.git('log', '--format=%s', 'main')).toBe('b (#2)\na (#1)\nBy hand\nStart');
  const merged = (await origin.git('log', '-2', '--format=%T', 'main')).split('\n');
  expect(repo.tally('trees')).toEqual(expect.arrayContaining(merged));
  expect(await apiOrigin.filesOn('main')).toEqual(['c', 'notes']);
  expect([done.exitCode, (await repo.ashore('finish', '--json')).json.state]).toEqual([0, 'finished']);
});

test('a change that fails alone on the base is not pushed, and a revert closes its pull request', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  const origin = await (await gitHubFor(repo)).host('shop');
  const tasks = [touches('a'), touches('b', { verify: 'test -e a' })];
  const run = await repo.run({ deliver: 'pr', jobs: 1, tasks });
  expect([run.exitCode, run.task('b').waiting]).toMatchObject([3, waits(/test -e a.* alone on origin\/main/)]);
  expect(await origin.branches()).toEqual([origin.pull('a').headRefName, 'main']);

  for (const task of ['b', 'a']) {
    await repo.ashore('revert', task);
    await repo.run();
  }
  expect(origin.pulls.map(({ state }) => state)).toEqual(['CLOSED']);
  await repo.ashore('retry', 'a');
  expect((await repo.run()).task('a').delivery).toMatchObject({ state: 'open', url: origin.pulls[1].url });
});

test('correcting a check in a live run gives its held-up delivery another turn', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  const origin = await (await gitHubFor(repo)).host('shop');
  const slow = { id: 'slow', run: `${waitsAt('slow')}; touch slow` };
  const planWith = (...more) => repo.plan({ deliver: 'pr', jobs: 2, tasks: [slow, touches('a'), ...more] });
  planWith();
  const engine = repo.start();
  await until(() => origin.pulls.length === 1);
  planWith(touches('b', { verify: 'test -e a' }));
  await until(async () => /alone on origin\/main/.test((await repo.status()).task('b')?.waiting?.message));

  planWith(touches('b', { verify: 'test -e b' }));
  await until(async () => (await repo.status()).task('b').delivery.state === 'open', 'a pull request for b', 30_000);
  repo.open('slow');
  expect([(await repo.finish(engine)).exitCode, origin.pulls.length]).toEqual([0, 3]);
});
