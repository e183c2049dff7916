import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readClaim } from '../../../dist/actors/jobs/folder.js';
import { jobsOf } from '../../../dist/actors/jobs/logs.js';
import { identify } from '../../../dist/actors/jobs/processes.js';
import { until } from '../../driver.js';

// Ways to crash a run, and to see what a crash left.

export const isRunning = (pid) => identify(pid) !== undefined;

/** Starts the plan and kills its engine once a command waits at each gate. It gives the ids of their shells. */
export async function crashAt(repo, plan, ...gates) {
  repo.plan(plan);
  const engine = repo.start();
  const shells = await Promise.all(gates.map((gate) => repo.reached(gate)));
  await repo.kill(engine);
  return shells;
}

/** Kills every process of the run. All are frozen first, so that none can react to the death of another. */
export async function cutPower(repo) {
  const signalAll = (signal) =>
    repo.processes().filter(({ pid }) => {
      try {
        return process.kill(pid, signal);
      } catch {
        return false;
      }
    });
  const supervisors = supervisorsOf(repo);
  for (const pid of supervisors) process.kill(pid, 'SIGSTOP');
  signalAll('SIGSTOP');
  for (const pid of supervisors) process.kill(pid, 'SIGKILL');
  await until(() => signalAll('SIGKILL').length === 0 && !supervisors.some(isRunning), 'every process to die');
}

const jobsRoot = (repo) => join(repo.stateOf(), 'jobs');

/** The folders of all jobs that have started. */
export const jobFolders = (repo) =>
  readdirSync(jobsRoot(repo), { recursive: true })
    .filter((path) => path.endsWith('/job.json'))
    .map((path) => join(jobsRoot(repo), path, '..'));

export const supervisorsOf = (repo) =>
  [...new Set(jobFolders(repo).map((folder) => readClaim(folder).pid))].filter(isRunning);

export const executorsOf = (repo, task) => jobsOf(jobsRoot(repo), task).filter(({ kind }) => kind === 'executor');

/** How the task's first executor ended, once that is recorded. */
export const executorEnd = (repo, task) =>
  until(() => executorsOf(repo, task)[0]?.end, `the executor of ${task} to end`);

export const journalOf = (repo) => join(repo.stateOf(), 'journal.jsonl');

export const checkpointOf = (repo) => join(repo.stateOf(), 'snapshots.json');

/** Every file below a folder, with a digest of its content. */
export const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
    .map((path) => `${path} ${createHash('sha1').update(readFileSync(path)).digest('hex')}`);

export async function eventsOf(repo) {
  const { stdout } = await repo.ashore('events', '--json');
  return stdout.split('\n').map((line) => JSON.parse(line));
}

/** The most memory that a process has held, in MB. Without /proc it is what the process holds now. */
export async function memoryOf(repo, pid) {
  const status = `/proc/${pid}/status`;
  const kilobytes = existsSync(status)
    ? /VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))[1]
    : await repo.sh(`ps -o rss= -p ${pid}`);
  return Number(kilobytes) / 1024;
}
