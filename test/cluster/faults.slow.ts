import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../driver.js';
import { untilPaced } from '../paced.js';
import { clusterFor, isRunning, untilTask } from './cluster.js';

test('a job outlives a worker that is frozen, killed or shut down, and only the accepted commit lands', async () => {
  const repo = await repoWith({ '.gitignore': 'built\n' });
  const cluster = await clusterFor(repo, { heartbeat: 8 });
  await Promise.all(['one', 'two', 'three'].map((name) => cluster.worker(name)));
  const stage = (name) => `${tallies(name, '$WORKER')}; ${waitsAt(`${name}-$WORKER`)}`;
  const at = async (name, index) => {
    const worker = await until(() => repo.tally(name)[index], `${name} ${index}`);
    return { worker, shell: await repo.reached(`${name}-${worker}`), go: () => repo.open(`${name}-${worker}`) };
  };
  const verify = [
    `${tallies('build', '$WORKER')}; echo $WORKER > built`,
    `${stage('check')}; test $(cat built) = $WORKER`,
  ];
  const engine = cluster.start({
    ...agent(`${reports({ usage: { usd: 1 } })}; echo "by $WORKER" | tee -a a; ${stage('author')}`),
    tasks: [{ id: 'a', prompt: 'Write', verify }],
  });

  // Its job ends well while it is frozen, and it wakes while the second try is under way.
  const frozen = await at('author', 0);
  await untilTask(repo, 'a', ({ activity }) => activity === `on ${frozen.worker}: by ${frozen.worker}`);
  cluster.workers[frozen.worker].child.kill('SIGSTOP');
  frozen.go();
  const leaving = await at('author', 1);
  cluster.workers[frozen.worker].child.kill('SIGCONT');
  await until(() => /a\/3 (ended|is dropped)/.test(cluster.workers[frozen.worker].said));
  await untilTask(repo, 'a', ({ activity }) => activity === `on ${leaving.worker}: by ${leaving.worker}`);
  expect((await repo.ashore('logs', 'a')).stdout).toContain('its worker was lost');

  // A worker that is told to end hands in what there is, and the next goes on from there.
  rmSync(join(repo.scratch, `author-${frozen.worker}.open`));
  cluster.workers[leaving.worker].child.kill('SIGTERM');
  const last = await at('author', 2);
  expect([(await cluster.workers[leaving.worker].child).exitCode, isRunning(leaving.shell)]).toEqual([130, false]);
  last.go();

  const killed = await at('check', 0);
  await cluster.kill(killed.worker);
  await until(() => !isRunning(killed.shell), "the killed worker's job to end");
  const survivor = await at('check', 1);
  survivor.go();

  const run = await repo.finish(engine);
  expect([run.exitCode, run.task('a').attempts, run.usage.usd]).toEqual([0, 1, 3]);
  expect(await repo.git('show', 'ashore/work:a')).toBe(`by ${leaving.worker}\nby ${last.worker}`);
  expect(repo.tally('build')).toEqual([killed.worker, survivor.worker]);
});

test('an outcome that was pushed is not paid for again if its worker dies, or if Temporal forgets the job', async () => {
  const repo = await repoWith();
  const cluster = await clusterFor(repo, { heartbeat: 8 });
  const hook = `#!/bin/sh\nif grep -v ' 0\\{40\\} ' | grep -qv '/order$'; then ${waitsAt('pushed')}; fi\n`;
  writeFileSync(join(cluster.remote, 'hooks/post-receive'), hook, { mode: 0o755 });
  await cluster.worker('one');
  const first = cluster.start({
    tasks: [
      { id: 'a', run: `${tallies('paid')}; touch a` },
      { id: 'b', needs: 'a', run: `${tallies('paid')}; ${waitsAt('b')}; touch b` },
    ],
  });
  await repo.reached('pushed');
  await cluster.kill('one');
  repo.open('pushed');
  const two = await cluster.worker('two');

  await repo.reached('b');
  await repo.kill(first);
  repo.open('b');
  await until(() => /b\/\d+ ended/.test(two.said));
  await Promise.all([cluster.kill('two'), cluster.killServer()]);
  await repo.sh('rm "$SCRATCH"/temporal.db*');
  await cluster.startServer();
  await cluster.worker('three');
  expect([(await repo.run()).states(), repo.tally('paid')]).toEqual([
    ['landed', 'landed'],
    ['a', 'b'],
  ]);
});

test('jobs start once through killed coordinators, a restarted server and an absent remote, and are stopped with no coordinator', async () => {
  const repo = await repoWith();
  const cluster = await clusterFor(repo);
  const waits = (id, more) => touches(id, { run: `${tallies(id, '$WORKER')}; touch ${id}; ${waitsAt(id)}`, ...more });
  const tasks = [
    waits('before'),
    waits('kept'),
    waits('cancelled'),
    waits('stopped'),
    waits('queued', { on: 'gpu' }),
    waits('delayed'),
  ];

  // It begins on this machine, and moves to the cluster with a job under way.
  repo.plan({ jobs: 6, tasks });
  const here = repo.start(['run', '--until', 'before']);
  await repo.reached('before');
  await repo.kill(here);
  const first = cluster.start();
  await untilPaced(async () => /The run waits for a worker, and none/.test((await repo.ashore('status')).stdout));
  await cluster.worker('one', ['-j', '4']);
  const [, cancelled, stopped] = await Promise.all(
    ['kept', 'cancelled', 'stopped', 'delayed'].map((id) => repo.reached(id)),
  );
  await repo.kill(first);

  await repo.ashore('clean');
  await repo.ashore('cancel', 'cancelled');
  expect([isRunning(cancelled), isRunning(stopped)]).toEqual([false, true]);
  expect((await repo.ashore('diff', 'cancelled')).stdout).toContain('b/cancelled');

  const second = repo.start();
  repo.open('before');
  await untilTask(repo, 'before', ({ state }) => state === 'landed');
  // Only the server can say which worker has a job.
  await untilTask(repo, 'kept', ({ activity }) => activity?.startsWith('on one'));
  await cluster.killServer();
  await untilTask(repo, 'kept', ({ activity }) => activity === 'on one: waiting for the cluster');
  repo.open('kept');
  await cluster.startServer();
  await untilTask(repo, 'kept', ({ state }) => state === 'landed');
  renameSync(cluster.remote, `${cluster.remote}.away`);
  repo.open('delayed');
  await untilTask(repo, 'delayed', ({ activity }) => /^on one: trying again to hand in/.test(activity));
  renameSync(`${cluster.remote}.away`, cluster.remote);
  await untilTask(repo, 'delayed', ({ state }) => state === 'landed');
  await repo.kill(second);

  expect((await repo.ashore('stop')).exitCode).toBe(0);
  expect(isRunning(stopped)).toBe(false);
  expect((await cluster.workflows()).filter(({ status }) => status === 'RUNNING')).toEqual([]);
  expect(tasks.map(({ id }) => repo.tally(id))).toEqual([[''], ['one'], ['one'], ['one'], [], ['one']]);

  // With the cluster gone for good, the run can be taken home.
  await Promise.all([cluster.kill('one'), cluster.killServer()]);
  for (const id of ['stopped', 'queued']) repo.open(id);
  const home = await repo.run(null, '--local');
  expect(home.states()).toEqual(['landed', 'landed', 'blocked', 'landed', 'landed', 'landed']);
  expect([home.warnings, home.task('stopped').attempts]).toEqual([[], 1]);
  expect([repo.tally('stopped'), repo.tally('queued')]).toEqual([['one', ''], ['']]);
});

test('a task that breaks the build in setup fails as it does without a cluster, and no worker is blamed', async () => {
  const repo = await repoWith({ '.gitignore': 'dist\n' });
  const cluster = await clusterFor(repo);
  await cluster.worker('one');
  const plan = {
    setup: 'mkdir dist; touch dist/built; ! ls | grep -q ^bro',
    verify: 'true',
    tasks: [touches('broken')],
  };
  const local = (await repo.run(plan)).task('broken').reason;
  const remote = await repo.finish(repo.start(['run', '--fresh', '--json', ...cluster.flags]));
  expect(remote.task('broken').reason.kind).toBe(local.kind);
});
