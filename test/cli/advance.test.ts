import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, waitsAt } from '../driver.js';

const counted = (id, more = {}) => ({ id, run: `${tallies('starts')}; echo ${id} > ${id}`, ...more });

test('run lands one commit a task, longest remaining path first, and --until starts only what is needed', async () => {
  const repo = await repoWith();
  const tasks = [
    counted('lone'),
    counted('short'),
    counted('short2', { needs: 'short' }),
    counted('long'),
    counted('long2', { needs: 'long' }),
    counted('long3', { needs: 'long2' }),
    counted('wanted', { needs: 'basis' }),
    counted('basis'),
  ];
  const partial = await repo.run({ jobs: 1, tasks }, '--until', 'wanted');
  expect(partial.exitCode).toBe(0);
  expect(repo.tally('starts')).toEqual(['basis', 'wanted']);

  const run = await repo.run();
  expect(repo.tally('starts').slice(2, 4)).toEqual(['long', expect.stringMatching(/^(short|long2)$/)]);
  expect(run).toMatchObject({ exitCode: 0, name: 'work', branch: 'ashore/work', state: 'done' });
  expect(run.usage).toEqual({ usd: 0, tokens: 0, unpriced: 0 });
  const commit = expect.stringMatching(/^[0-9a-f]{40}$/);
  expect(run.tasks).toMatchObject(
    tasks.map(({ id }) => ({ id, state: 'landed', path: 'landed', attempts: 1, commit, knownIssues: [] })),
  );
  const onBranch = await repo.git('rev-list', '--no-merges', 'main..ashore/work');
  expect(onBranch.split('\n').sort()).toEqual(run.tasks.map((task) => task.commit).sort());
  expect(await repo.git('log', '-1', '--format=%B', run.task('lone').commit)).toMatch(
    /\nAshore-Task: lone\nAshore-Hash: [0-9a-f]{16}\nAshore-Run: work\n$/,
  );
});

test('-j sets how many executors run at once', async () => {
  const repo = await repoWith();
  const run = `${tallies('seats', 'in')}; ${waitsAt('gate')}; echo > $ASHORE_TASK; ${tallies('seats', 'out')}`;
  repo.plan({ jobs: 1, tasks: ['a', 'b', 'c'].map((id) => ({ id, run })) });
  const engine = repo.start(['run', '--json', '-j', '2']);
  await repo.reached('gate', 2);
  expect((await repo.status()).states()).toEqual(['executing', 'executing', 'pending']);
  repo.open('gate');
  expect((await repo.finish(engine)).state).toBe('done');
  expect(repo.tally('seats').slice(0, 3)).toEqual(['in', 'in', 'out']);
});

test('a blocked task holds only its dependents, and retry gives it its attempts again, with a note', async () => {
  const repo = await repoWith();
  repo.plan({
    ...agent(`${tallies('attempts', '$ASHORE_ATTEMPT')}; grep 'Use the Price type' > cart`),
    tasks: [{ id: 'cart', prompt: 'Add a cart.', attempts: 1 }, touches('pay', { needs: 'cart' }), touches('docs')],
  });
  const { exitCode, stdout } = await repo.ashore('run');
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^\d\d:\d\d:\d\d {2}docs {2}landed {2}[0-9a-f]{10}$/m);
  expect(stdout).toMatch(/✗ cart +blocked after 1 attempt: .*exit 1.*\n.*Next: ashore retry cart/);

  const status = await repo.status();
  expect(status).toMatchObject({ exitCode: 0, state: 'blocked' });
  expect(status.states()).toEqual(['blocked', 'pending', 'landed']);
  expect(status.task('cart')).toMatchObject({ commit: null, reason: { kind: 'executor-failed' } });
  expect(status.task('pay').waiting).toEqual({
    kind: 'dependency',
    message: 'needs cart',
    remedy: 'ashore retry cart',
  });

  expect(await repo.ashore('retry', 'docs')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('docs is landed'),
  });
  const retry = await repo.ashore('retry', '--all', '--note', 'Use the Price type.', '--json');
  expect(retry.json).toMatchObject({ tasks: [{ id: 'cart', path: 'pending' }], live: false });
  expect(repo.tally('attempts')).toEqual(['1']);

  const run = await repo.run();
  expect(run).toMatchObject({ exitCode: 0, state: 'done' });
  expect(run.task('cart').attempts).toBe(2);
  expect(repo.tally('attempts')).toEqual(['1', '2']);
});

test('run exits 3 when a person must answer', async () => {
  const repo = await repoWith();
  const run = await repo.run({
    ...agent(reports({ question: 'With tax?' })),
    tasks: [{ id: 'a', prompt: 'Price it.' }],
  });
  expect(run).toMatchObject({ exitCode: 3, state: 'waiting' });
  expect(run.task('a')).toMatchObject({ attempts: 0, waiting: { kind: 'question', message: 'With tax?' } });
});

test('step moves one task by one state, and exits before the next effect begins', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [counted('other'), counted('a')] });
  const seen = [];
  while (seen.at(-1)?.[0] !== 'executing.committing' && seen.length < 10) {
    const { exitCode, json } = await repo.ashore('step', 'a', '--json');
    expect([exitCode, json.tasks[0].path]).toEqual([0, 'pending']);
    seen.push([json.tasks[1].path, repo.tally('starts').length]);
  }
  expect(seen.slice(-2)).toEqual([
    ['executing.implementing', 0],
    ['executing.committing', 1],
  ]);
  expect(new Set(seen.map(([path]) => path)).size).toBe(seen.length);
  expect((await repo.ashore('step')).stdout).toMatch(/^● a {2}executing\.committing → accepting\.\w+$/);
  expect(repo.tally('starts')).toEqual(['a']);
});

test('a bad plan gets all its errors with file and line, exits 2 and creates nothing', async () => {
  const repo = await repoWith();
  repo.plan('verfy: npm test\ntasks:\n  - id: a\n    run: touch a\n    needs: b\n');
  const { exitCode, stderr, json } = await repo.ashore('run', '--json');
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/^ashore\.yaml:1: .*"verify".*\nashore\.yaml:5: .*unknown task "b"/);
  expect(json.error).toMatchObject({ kind: 'plan', problems: [{ line: 1 }, { line: 5 }] });

  repo.plan({ tasks: [{ id: 'a', prompt: 'No agent is named.' }] });
  expect(await repo.run(undefined, '--detach')).toMatchObject({ exitCode: 2, error: { kind: 'plan' } });
  expect(await repo.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  expect([join(repo.dir, '.git/ashore'), repo.env.XDG_STATE_HOME].filter((path) => existsSync(path))).toEqual([]);
});

test('bad usage exits 2 with the cause, as one document under --json', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('cart')] });
  const cases = [
    [['run', '-j', '0'], /whole number/],
    [['run', '--stop-at', '2027-02-31T07:00'], /Give a time such as/],
    [['run', '--until', 'crat'], /Did you mean "cart"/],
    [['stauts'], /Did you mean status/],
    [['retry'], /--all/],
    [['status', '-f', 'missing.yaml'], /missing\.yaml does not exist/],
  ];
  for (const [args, cause] of cases) {
    const { exitCode, stderr, json } = await repo.ashore(...args, '--json');
    expect([args, exitCode, stderr]).toEqual([args, 2, expect.stringMatching(cause)]);
    expect(`${json.error.message} ${json.error.remedy}`).toMatch(cause);
  }
  expect(await repo.ashore('run', '--help')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/Examples:[^$]*Exit codes/),
  });
});
