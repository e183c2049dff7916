import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoBeside } from '../beside.js';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../driver.js';
import { checkpointOf, crashAt, journalOf } from './crashes/wreckage.js';

const repos = { api: '../api' };
const inApi = (id, more = {}) => touches(id, { repo: 'api', ...more });

async function two() {
  const web = await repoWith({ name: 'web\n' });
  return [web, await repoBeside(web, 'api', { name: 'api\n', 'src/main': '' })];
}

async function refusal(repo, plan, ...args) {
  if (plan) repo.plan(plan);
  const { exitCode, stderr } = await repo.ashore(...(args.length > 0 ? args : ['run']));
  return `${exitCode} ${stderr}`;
}

test('a bad path or a failing base is refused with nothing made, and doctor tries each repository', async () => {
  const [web, api] = await two();
  await api.git('worktree', 'add', '--detach', '../twin');
  const tasks = [touches('a'), inApi('b')];
  const withRepos = (given, ...args) => refusal(web, { repos: given, tasks }, ...args);
  expect(await withRepos({ api: '../gone' }, 'plan')).toMatch(/^2 .*"repos.api" is ..\/gone, but .* does not exist/);
  expect(await withRepos({ api: '../api/src' })).toMatch(/^2 .*only a folder in the repository/);
  expect(await withRepos({ ...repos, twin: '../twin' })).toMatch(/^2 .*is the repository "api" under a second name/);
  expect(await withRepos({ api: { path: '../api', base: 'nope' } })).toMatch(
    /^2 .*"api": The base "nope".*\n.*repos.api/,
  );
  expect(existsSync(web.stateOf())).toBe(false);

  expect(await refusal(web, { repos, tasks, verify: 'grep -q web name' })).toMatch(/^2 .*on the base in api/);
  // The workspace of the check stays for the next try, and so do the refs that keep what it borrows.
  for (const repo of [web, api])
    expect(await repo.git('for-each-ref', '**/ashore/**')).toMatch(/^(.*\/borrowed\/\w+\n?)*$/);
  const { observations } = (await web.ashore('doctor', '--json')).json;
  expect(observations.filter(({ topic }) => topic === 'check')).toMatchObject([
    { level: 'ok' },
    { level: 'failure', message: expect.stringMatching(/^api: On the base/) },
  ]);
});

test('a task may move until it lands, a live run takes a new repository, and each queue moves alone', async () => {
  const [web, api] = await two();
  const slow = { id: 'slow', run: `${tallies('starts')}; ${waitsAt('slow')}; echo slow > slow` };
  const lost = { id: 'lost', run: 'echo "in $(cat name)" >> where', verify: 'grep -q api name' };
  web.plan({ tasks: [slow, lost] });
  const engine = web.start();
  await web.reached('slow');
  await until(async () => (await web.status()).task('lost').state === 'blocked');

  await web.git('switch', 'ashore/work');
  const tasks = [slow, { ...lost, repo: 'api' }, inApi('after', { needs: 'lost' })];
  web.plan({ repos, tasks });
  expect((await web.ashore('retry', 'lost', '--json')).json.live).toBe(true);
  web.open('slow');
  const run = await web.finish(engine);
  expect(run.tasks.map(({ state, waiting }) => waiting?.kind ?? state)).toEqual(['checkout', 'landed', 'landed']);
  expect([await api.git('show', 'ashore/work:where'), web.tally('starts')]).toEqual(['in api', ['slow']]);

  // `slow` holds work-1 at home, which keeps no namesake.
  const { removed, kept } = (await web.ashore('clean', '--json')).json;
  expect(kept.map(({ path }) => path)).toEqual([expect.stringMatching(/\/repo-\w+\/work\/work-1$/)]);
  expect(removed.map(({ path }) => path)).toContainEqual(expect.stringMatching(/\/api-\w+\/work\/work-1$/));

  await repoBeside(web, 'other');
  const moved = [slow, lost, tasks[2]];
  expect(await refusal(web, { repos, tasks: moved })).toMatch(/^2 .*landed in the repository "api", and cannot move/);
  expect(await refusal(web, { tasks: [slow] })).toMatch(/^2 .*has a branch in the repository "api"/);
  expect(await refusal(web, { repos: { api: '../other' }, tasks })).toMatch(/^2 .*at ..\/api, and .* is another/);

  await web.git('switch', 'main');
  renameSync(api.dir, join(web.scratch, 'moved'));
  expect((await web.run({ repos: { api: '../moved' }, tasks })).state).toBe('done');
});

test('a wave is reviewed in each repository, and a fix goes where its finding is', async () => {
  const [web, api] = await two();
  const finding = { severity: 'P1', title: 'Too terse', file: 'list' };
  const review = `${tallies('read', '$ASHORE_TASK $(cat name)')}; if grep -qx terse list;
    then ${reports({ verdict: 'fail', findings: [finding] })}; else ${reports({ verdict: 'pass' })}; fi`;
  const { agents, ...coder } = agent('echo wordy > list');
  const run = await web.run({
    ...{ repos, ...coder, agents: { ...agents, judge: { command: review } }, waveReview: { by: 'judge' } },
    tasks: [
      { id: 'a', wave: 1, run: 'echo fine > list' },
      { id: 'b', wave: 1, run: 'echo terse > list', repo: 'api' },
      { id: 'c', wave: 2, run: 'git -C "$ASHORE_REPO_API_GIT" show "$ASHORE_REPO_API_REF:list" > copy' },
    ],
  });
  expect([run.state, await api.landedOn(), await web.git('show', 'ashore/work:copy')]).toEqual([
    'done',
    ['b', 'wave1-api-fix1'],
    'wordy',
  ]);
  expect(web.tally('read').sort()).toEqual(['wave-1 web', 'wave-1:api api', 'wave-1:api api', 'wave-2 web']);
  expect((await web.ashore('why', 'wave-1:api')).stdout).toContain('Too terse');
});

test('lost state and a rewritten branch are repaired in a further repository, with nothing done twice', async () => {
  const [web, api] = await two();
  const counted = (id, more = 'true') => inApi(id, { run: `${tallies('starts')}; echo ${id} > ${id}`, verify: more });
  await crashAt(
    web,
    { repos, tasks: [counted('a'), { ...counted('b', waitsAt('b')), needs: 'a' }, touches('c', { needs: 'b' })] },
    'b',
  );
  for (const file of [journalOf(web), checkpointOf(web)]) writeFileSync(file, 'junk\n');
  web.open('b');
  expect((await web.ashore('reconcile')).exitCode).toBe(0);
  expect([(await web.run()).state, await api.landedOn(), web.tally('starts')]).toEqual([
    'done',
    ['a', 'b'],
    ['a', 'b'],
  ]);

  await api.git('branch', '--force', 'ashore/work', 'ashore/work^');
  expect(await refusal(web, null, 'run', '--dry-run')).toMatch(/^2 .*"api": The branch ashore\/work was rewritten/);
  const { open } = (await web.ashore('reconcile', '--json')).json;
  expect(open.choices[0].command).toBe('ashore reconcile --repo api --use-ref ashore/work');
  const { settled } = (await web.ashore(...open.choices[0].command.split(' ').slice(1), '--json')).json;
  expect(settled.map(({ task }) => task)).toEqual(['b', null]);
  await web.ashore('retry', 'b');
  expect([(await web.run()).state, await api.landedOn(), web.tally('starts')]).toEqual([
    'done',
    ['a', 'b'],
    ['a', 'b'],
  ]);
});

test('a repository serves one run of a name, and --fresh archives in every repository that is left', async () => {
  const [web, api] = await two();
  const app = await repoBeside(web, 'app');
  const plan = { repos, tasks: [inApi('a')] };
  await web.run(plan);
  const isTaken = /^2 .*api already serves a run named "work", whose home is .*\/repo\./;
  expect(await refusal(app, plan, 'run', '--fresh')).toMatch(isTaken);
  expect(await refusal(api, { tasks: [touches('b')] }, 'skip', 'b')).toMatch(isTaken);

  rmSync(web.dir, { recursive: true });
  expect(await refusal(app)).toMatch(/^2 .*has the refs of another run named "work"/);
  expect((await app.run({ repos, tasks: [inApi('b')] }, '--fresh')).state).toBe('done');
  expect((await app.run({ repos, tasks: [inApi('c')] }, '--fresh')).state).toBe('done');
  const archived = (await api.git('for-each-ref', '--format=%(refname)', 'refs/heads/ashore-archive')).split('\n');
  expect(await Promise.all([...archived, 'ashore/work'].map((ref) => api.landedOn(ref)))).toEqual([
    ['a'],
    ['b'],
    ['c'],
  ]);

  rmSync(api.dir, { recursive: true });
  expect((await app.run({ tasks: [touches('d')] }, '--fresh')).state).toBe('done');
});

test('work by hand and a revert take place in the repository of their task', async () => {
  const [web, api] = await two();
  const tasks = [{ id: 'a', repo: 'api', prompt: 'Add a.', agent: 'manual', verify: 'test -e a' }, touches('b')];
  web.plan({ repos, tasks });
  const { worktree } = (await web.ashore('claim', 'a', '--json')).json;
  expect(existsSync(join(worktree, 'src/main'))).toBe(true);
  writeFileSync(join(worktree, 'a'), 'by hand\n');
  await web.ashore('submit', 'a');
  expect([(await web.run()).state, await api.git('show', 'ashore/work:a')]).toEqual(['done', 'by hand']);
  await web.ashore('revert', 'a');
  expect((await web.run()).task('a').reason.kind).toBe('reverted');
  expect([await api.git('diff', 'main', 'ashore/work'), await web.landedOn()]).toEqual(['', ['b']]);
});
