import { mkdirSync, readFileSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import { startAt } from '../../dist/actors/git/commits.js';
import { jobFiles } from '../../dist/actors/jobs/folder.js';
import { capture } from '../../dist/actors/workspaces/commit/capture.js';
import { prepare } from '../../dist/actors/workspaces/prepare.js';
import { locate } from '../../dist/actors/workspaces/record.js';
import { enrol } from '../../dist/engine/cluster/membership.js';
import { locateRun } from '../../dist/engine/locate/locate-run.js';
import { contextsOf } from '../../dist/engine/locate/repo-contexts.js';
import { partsOf } from '../../dist/engine/locate/repositories.js';
import { repoWith, tallies, touches, until, waitsAt } from '../driver.js';
import { clusterFor, isRunning } from './cluster.js';

// What the engine may expect of any runner. Each clause gets a runner, and a way to make jobs for it.

const halt = { kind: 'cancel', by: 'someone', why: 'enough' };
const logOf = (jobs, key) => readFileSync(jobFiles(jobs.folderOf(key)).log, 'utf8');

const clauses = {
  async 'an end has the exit code, the errors and the watched texts, and the log has all of the output'({ jobs, job }) {
    const command = 'echo first; head -c 5000000 /dev/zero | tr "\\0" x; echo last; echo oops >/dev/stderr; exit 3';
    const end = await jobs.run(await job('a/1', command, { watch: ['first', 'absent'] }));
    expect(end).toMatchObject({ how: 'exited', exit: 3, seen: [true, false], errors: 'oops\n' });
    expect(logOf(jobs, 'a/1')).toHaveLength(5_000_016);
  },

  async 'what a job does to its files is in its worktree afterwards'({ repo, jobs, job, captured }) {
    const edits = 'rm gone; printf "\\0\\377" > "bin ary"; chmod +x kept; ln -s kept link; touch ignored forced';
    await jobs.run(await job('b/1', `${edits}; git add --force forced`));
    expect(
      (await repo.git('ls-tree', '--format=%(objectmode) %(objectsize) %(path)', await captured('b/1'))).split('\n'),
    ).toEqual(['100644 15 .gitignore', '100644 2 bin ary', '100644 0 forced', '100755 0 kept', '120000 4 link']);
  },

  async 'a job starts once, however often and by whichever runner it is run'({ repo, jobs, job, open }) {
    const given = await job('c/1', `${tallies('c', 'ran')}; ${waitsAt('c')}; echo done`);
    const first = await open();
    expect(first.jobs.hasStarted('c/1')).toBe(false);
    const abandoned = first.jobs.run(given).catch(() => 'let go');
    await repo.reached('c');
    first.jobs.close();
    expect([await abandoned, jobs.hasStarted('c/1')]).toEqual(['let go', true]);
    const attached = jobs.run(given);
    repo.open('c');
    expect(await attached).toMatchObject({ how: 'exited', exit: 0 });
    expect(await jobs.run(given)).toEqual(await attached);
    expect([repo.tally('c'), logOf(jobs, 'c/1')]).toEqual([['ran'], 'done\n']);
  },

  async 'limits end a job'({ jobs, job }) {
    expect((await jobs.run(await job('d/1', 'sleep 1000', { timeout: 0.2 }))).how).toBe('timeout');
    expect((await jobs.run(await job('d/2', 'sleep 1000', { idle: 0.2 }))).how).toBe('idle');
  },

  async 'a kill from outside is not taken for a failure'({ jobs, job }) {
    expect(await jobs.run(await job('e/1', 'kill -9 $$'))).toMatchObject({ how: 'killed', detail: 'SIGKILL' });
  },

  async 'a stop returns when every process is gone, and the work is kept'({ repo, jobs, job, captured }) {
    const running = jobs.run(await job('f/1', `touch half; setsid sh -c '${waitsAt('f')}' & wait`));
    const daemon = await repo.reached('f');
    await jobs.stop('f/1', halt);
    expect(isRunning(daemon)).toBe(false);
    expect(await running).toMatchObject({ how: 'stopped', halt });
    expect(await repo.filesOn(await captured('f/1'))).toContain('half');
  },

  async 'a runner that never ran a job can stop it by its task'({ repo, jobs, job, open }) {
    const first = await open();
    const abandoned = first.jobs.run(await job('g/1', waitsAt('g'))).catch(() => {});
    const shell = await repo.reached('g');
    first.jobs.close();
    await abandoned;
    await jobs.stopTask('g', halt);
    expect(isRunning(shell)).toBe(false);
  },

  async 'a job that was stopped first never starts, nor does a part of it'({ repo, jobs, job }) {
    await jobs.stop('h/1', halt);
    for (const key of ['h/1', 'h/1+part'])
      expect(await jobs.run(await job(key, tallies('h', 'ran')))).toMatchObject({ how: 'stopped', halt });
    expect(repo.tally('h')).toEqual([]);
  },

  async 'after stopAll, running jobs end and no more begin'({ repo, job, open }) {
    const { jobs } = await open();
    const running = jobs.run(await job('i/1', waitsAt('i')));
    await repo.reached('i');
    jobs.stopAll(halt);
    expect(await running).toMatchObject({ how: 'stopped', halt });
    expect([(await jobs.run(await job('i/2', 'true'))).how, jobs.hasStarted('i/2')]).toEqual(['stopped', false]);
  },
};

const clusterClauses = {
  async 'a silent job sends no heartbeat before its timeout calls for one'({ repo, jobs, job, cluster }) {
    const running = jobs.run(
      await job('j/1', `${tallies('j', 'began')}; sleep 4; ${tallies('j', 'slept')}; ${waitsAt('j')}`),
    );
    await until(() => repo.tally('j').length > 0);
    const { workflowId } = JSON.parse(readFileSync(jobFiles(jobs.folderOf('j/1')).dispatch, 'utf8'));
    const beats = await cluster.heartbeats(workflowId, () => repo.tally('j').length > 1);
    repo.open('j');
    await running;
    // At most that it is checking out, and that it has begun.
    expect(beats.size).toBeLessThanOrEqual(2);
  },
};

const environment = { ...process.env };
const opened = [];

afterEach(() => {
  for (const { jobs } of opened.splice(0)) jobs.close();
  process.env = { ...environment };
});

test.each(['this machine', 'a cluster'])('the runner for %s keeps the contract', async (where) => {
  const repo = await repoWith({ '.gitignore': 'ignored\nforced\n', gone: '', kept: '' });
  process.env = { ...repo.env };
  // With so long a timeout, a stop that had to wait for a regular heartbeat would not arrive within the test.
  const cluster = where === 'a cluster' ? await clusterFor(repo, { heartbeat: 3600 }) : undefined;
  const worker = await cluster?.worker('one', ['-j', '4']);
  const choice = cluster && { temporal: cluster.address, remote: cluster.remote };
  const location = await locateRun(repo.dir, { tasks: [touches('a')] }, { cluster: choice });
  const plan = await location.plan();
  mkdirSync(location.folder, { recursive: true });
  await enrol(location);

  const open = async () => {
    const notes = { expectedTipIn() {}, landedAs() {}, wordsOf: () => ({}), agentsGiven: () => [], warn() {} };
    opened.push(contextsOf(location, await partsOf(location, plan), { plan }, undefined, notes).home);
    return opened.at(-1);
  };
  const ctx = await open();
  expect(Boolean(ctx.jobs.isRemote)).toBe(Boolean(cluster));
  const work = await startAt(ctx.git, 'HEAD');
  const workspaceOf = (key) => `work-${key.charCodeAt(0)}`;
  const job = async (key, command, more = {}) => {
    const workspace = workspaceOf(key);
    await prepare(ctx, { key: `${key}.0`, workspace, work, resume: false });
    const portable = { workspace, work, install: 'commit', bringsChanges: true };
    return { key, command, cwd: locate(ctx, workspace).worktree.path, env: repo.env, timeout: 200, portable, ...more };
  };
  const captured = async (key) =>
    (await capture(ctx, { key: `${key}.1`, workspace: workspaceOf(key), start: work })).work.commit;

  const given = { repo, jobs: ctx.jobs, job, captured, open, cluster };
  const failures = Object.entries({ ...clauses, ...(cluster && clusterClauses) }).map(([clause, holds]) =>
    holds(given).catch((error) => `${clause}: ${error.stack}\n${worker?.said ?? ''}`),
  );
  expect((await Promise.all(failures)).filter(Boolean).join('\n\n')).toBe('');
});
