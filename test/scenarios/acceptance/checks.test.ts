import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { asks, follow, meets, outcomesOf, scripted, titlesOf, told } from './scripts.js';

test('a check passes only if its exit code, its output and its time are as expected', async () => {
  const repo = await repoWith();
  const checked = (id, verify) => touches(id, { verify });
  const run = await repo.run({
    tasks: [
      checked('meets', {
        run: 'echo out; echo err >&2; exit 3',
        exit: 3,
        contains: ['out', 'err'],
        notContains: 'warning',
      }),
      checked('exits', { run: 'true', exit: 3 }),
      checked('lacks', { run: 'echo 1 passed', contains: ['passed', '2 passed'] }),
      checked('prints', { run: 'echo warning >&2; seq 20000', notContains: 'warning' }),
      checked('hangs', { run: 'sleep 600', timeout: 1 }),
      checked('stops', ['false', tallies('later')]),
    ],
  });
  expect(run.tasks.flatMap(titlesOf)).toEqual([
    '`true` failed (exit 0, expected 3)',
    '`echo 1 passed` did not print "2 passed"',
    '`echo warning >&2; seq 20000` printed "warning"',
    '`sleep 600` was ended at its time limit of 1s',
    '`false` failed (exit 1)',
  ]);
  expect(await repo.landedOn()).toEqual(['meets']);
  expect(repo.tally('later')).toEqual([]);
});

test('a pass on a retry is reported as flaky, every run keeps its evidence, and exit 75 costs nothing', async () => {
  const repo = await repoWith();
  const firstTime = (name, exit) => `mkdir "$SCRATCH/${name}" 2>/dev/null && { echo unlucky; exit ${exit}; }; true`;
  const flaky = firstTime('once', 1);
  const run = await repo.run({
    jobs: 1,
    tasks: [
      touches('broken', { verify: { run: `${tallies('broken')}; false`, retries: 2 } }),
      touches('busy', { verify: firstTime('busy', 75) }),
      touches('flaky', { requirements: { R1: 'It works.' }, verify: { run: flaky, retries: 1, covers: 'R1' } }),
    ],
  });
  expect(outcomesOf(run)).toEqual({ broken: 'verify-failed', busy: 'landed', flaky: 'landed' });
  expect(run.tasks.map((task) => [task.attempts, task.flaky])).toEqual([
    [1, []],
    [1, []],
    [1, [flaky]],
  ]);
  expect(repo.tally('broken')).toHaveLength(3);

  const evidence = (await told(repo, 'flaky', 'check')).map((entry) => entry.evidence);
  const same = { command: flaky, tree: await repo.git('rev-parse', 'ashore/work^{tree}'), covers: ['R1'] };
  expect(evidence).toMatchObject([1, 0].map((exit) => ({ ...same, exit, ms: expect.any(Number) })));
  expect(readFileSync(evidence[0].log, 'utf8')).toBe('unlucky\n');
  expect((await repo.ashore('status')).stdout).toContain('flaky: mkdir');
});

test('checks see the commit and what was set up, and nothing that an executor or a check left or rewrote', async () => {
  const repo = await repoWith({ '.gitignore': 'cache\n.env\ninstalled\n', text: 'as  written\n' });
  repo.write({ '.env': 'KEY=1\n' });
  const isPristine = 'grep -q "as  written" text';
  const run = await repo.run({
    jobs: 1,
    setup: 'mkdir -p installed; touch installed/tool',
    copy: '.env',
    tasks: [
      { id: 'ignored', run: 'touch ignored cache', verify: 'test -e cache' },
      { id: 'tampers', run: 'touch tampers installed/patch', verify: 'test -e installed/patch' },
      touches('formats', {
        verify: ['echo tidy > text; touch cache snapshot installed/built', `${isPristine} && test -e cache`],
      }),
      touches('follows', {
        verify: [isPristine, 'test -e .env -a -e installed/tool -a ! -e cache -a ! -e snapshot'],
      }),
    ],
  });
  expect(outcomesOf(run)).toMatchObject({
    ignored: 'verify-failed',
    tampers: 'verify-failed',
    formats: 'landed',
    follows: 'landed',
  });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'follows', 'formats', 'text']);
  expect(await repo.git('show', 'ashore/work:text')).toBe('as  written');
});

test('checks that fail on the base are reported once, before any agent runs, unless the base may fail', async () => {
  const repo = await repoWith();
  const plan = {
    ...scripted({ a: ['touch wrong', 'touch made'], b: ['touch b'] }),
    verify: `${tallies('checked')}; test -e made`,
    tasks: [asks('a'), asks('b', { needs: 'a' })],
  };
  repo.plan(plan);
  const refused = await repo.ashore('run');
  expect(refused.exitCode).toBe(2);
  expect((refused.stdout + refused.stderr).match(/failed \(exit 1\) on the base/g)).toHaveLength(1);
  expect(refused.stdout + refused.stderr).toContain('baseMayFail');
  expect([repo.tally('checked').length, repo.tally('a')]).toEqual([1, []]);

  const run = await repo.run({ ...plan, baseMayFail: true });
  expect(run.exitCode).toBe(0);
  expect(repo.tally('a')).toEqual(['implement 1', 'remediate 2']);
});

test('a check that fails on the tip too is a passing fault, and no agent is paid to repair it', async () => {
  const repo = await repoWith();
  // The database is down from the second check to the sixth. It is back just as the tip is tried a third time.
  const isUp = 'case $(grep -c "" "$SCRATCH/checked.tally") in [2-6]) exit 1;; esac';
  const plan = {
    ...scripted({ a: ['touch a'] }),
    verify: `${tallies('checked', '$(ls)')}; ${isUp}`,
    tasks: [asks('a')],
  };
  const run = await repo.run({ ...plan, infraRetries: 0 });
  expect(run.task('a').reason).toMatchObject({ kind: 'infrastructure', message: expect.stringContaining('tip') });
  expect(repo.tally('checked')).toEqual(['', 'a', '']);

  repo.plan(plan);
  await repo.ashore('retry', 'a');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(repo.tally('checked').slice(3)).toEqual(['a', '', 'a', '', 'a']);
  expect(repo.tally('a')).toEqual(['implement 1']);
});

test('executors and checks that run at once each have ports of their own', async () => {
  const repo = await repoWith();
  const serves = `${tallies('ports', '$ASHORE_PORT')}; ${meets(4)}`;
  const run = await repo.run({
    tasks: [
      ...['a', 'b'].map((id) => ({ id, run: `${serves}; touch ${id}` })),
      ...['c', 'd'].map((id) => touches(id, { verify: serves })),
    ],
  });
  expect(run.exitCode).toBe(0);
  const ports = repo.tally('ports').slice(0, 4).map(Number);
  expect(new Set(ports.flatMap((port) => Array.from({ length: 10 }, (_, offset) => port + offset))).size).toBe(40);
});

test('a lock keeps a check and an executor waiting for its holder, and holds up nobody else', async () => {
  const repo = await repoWith();
  const holder = { run: waitsAt('holder'), lock: 'db' };
  repo.plan({
    tasks: [
      touches('holder', { verify: holder }),
      { id: 'free', run: `${waitsAt('free')}; touch free`, verify: 'true' },
      touches('checks', { needs: 'free', verify: { run: tallies('locked'), lock: 'db' } }),
      { id: 'executes', needs: 'free', lock: 'db', run: `${tallies('locked')}; touch executes` },
    ],
  });
  const engine = repo.start();
  await repo.reached('holder');
  repo.open('free');
  await follow(repo).cameTo('check', 'checks', 'locking');
  const { tasks } = await repo.status();
  expect(tasks.map(({ path }) => path)).toEqual([
    'accepting.verifying',
    'landed',
    'accepting.verifying',
    'allocating.queued',
  ]);
  expect(repo.tally('locked')).toEqual([]);
  repo.open('holder');
  expect((await repo.finish(engine)).exitCode).toBe(0);
});

test('no more lists of checks run at once than checkJobs allows', async () => {
  const repo = await repoWith();
  const verify = `${tallies('started')}; ${waitsAt('check')}`;
  const ids = ['a', 'b', 'c'];
  repo.plan({ jobs: 3, checkJobs: 2, tasks: ids.map((id) => touches(id, { verify })) });
  const engine = repo.start();
  await repo.reached('check', 2);
  const { cameTo } = follow(repo);
  for (const id of ids) await cameTo('check', id, 'queued');
  const events = (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  expect(events.filter(({ kind, path }) => kind === 'check' && path === 'preparing')).toHaveLength(2);
  expect(repo.tally('started')).toHaveLength(2);
  repo.open('check');
  expect((await repo.finish(engine)).exitCode).toBe(0);
});
