import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { needing, requireServer } from '../../actors/cluster/temporal.js';
import { type ContextFor, workerRun } from '../../actors/cluster/worker/clone.js';
import { namesIn } from '../../actors/files.js';
import { readClaim } from '../../actors/jobs/folder.js';
import { endProcesses, jobProcesses } from '../../actors/jobs/processes.js';
import { LocalRunner } from '../../actors/jobs/runner.js';
import { slugOf } from '../../actors/names.js';
import { removeFolder } from '../../actors/workspaces/folders.js';
import { takeLock } from '../../persistence/lock.js';
import { Refusal } from '../../plan/refusal.js';
import { stateHome } from '../locate/locate-run.js';
import { parseSource } from '../locate/plan-file.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import { Functions } from '../runtime/functions.js';

export interface WorkerOptions {
  /** The Temporal server, as `host:port`. */
  temporal: string;
  /** Jobs at once. The default is 1. */
  jobs?: number;
  labels?: string[];
  /** The default is the host's name. */
  name?: string;
  /** A folder with the files that a plan's `copy` and `link` name. */
  files?: string;
  /** Aborting it stops the running jobs, which send back their work so far. */
  signal: AbortSignal;
  onReady?(worker: { name: string; home: string }): void;
  say?(line: string): void;
}

/** These credentials allow submitting jobs, so they are hidden from jobs. */
const temporalCredentials = /^TEMPORAL_(API_KEY|TLS_CLIENT_|GRPC_META_)/;

/** Locks a folder that no other worker on this machine is using. */
async function claimHome(given: string | undefined) {
  for (let number = 1; ; number++) {
    const name = given ?? (number === 1 ? hostname() : `${hostname()}-${number}`);
    const home = join(stateHome(), 'ashore', 'workers', slugOf(name));
    const lock = await takeLock(join(home, 'locks'), 'long');
    if (lock) return { name, home, lock };
    if (given) throw new Refusal('busy', `A worker named "${name}" is running here already.`, 'Give another --name.');
  }
}

/** Ends leftover jobs. The supervisor normally does that when a worker dies, unless it died too. */
async function endLeftoverJobs(root: string): Promise<void> {
  const folders = namesIn(root).flatMap((visit) => namesIn(join(root, visit)).map((job) => join(root, visit, job)));
  for (const claim of folders.flatMap((folder) => readClaim(folder) ?? []))
    await endProcesses(jobProcesses(claim.mark));
  await removeFolder(root);
}

async function contextFactory(home: string, runner: LocalRunner): Promise<ContextFor> {
  const blank = await parseSource({ folder: home, name: workerRun, data: { tasks: { id: 'job', run: 'true' } } });
  const origin = { source: null, text: null, stateHome: stateHome() };
  return (repository, recipe) => {
    const plan = { ...blank, ...recipe };
    const folders = { folder: home, planFolder: home, locks: join(home, 'locks') };
    const location = { ...folders, repository, name: workerRun, origin, isUnchanged: true, functions: new Functions() };
    const ctx = { ...readOnlyContext({ ...location, plan: async () => plan }, plan), jobs: runner };
    return {
      ...ctx,
      env: Object.fromEntries(Object.entries(ctx.env).filter(([name]) => !temporalCredentials.test(name))),
    };
  };
}

/** Runs the jobs of any run on this cluster, until the signal aborts. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const { temporal, jobs = 1, labels = [], signal, say = () => {} } = options;
  const files = options.files === undefined ? undefined : resolve(options.files);
  if (files !== undefined && !statSync(files, { throwIfNoEntry: false })?.isDirectory())
    throw new Refusal('usage', `There is no folder ${files}.`, 'Check the path after --files.');
  const { serve } = await needing('worker', () => import('../../actors/cluster/worker/serve.js'));
  await requireServer('worker', { temporal });

  const { name, home, lock } = await claimHome(options.name);
  const runner = new LocalRunner(join(home, 'jobs'), { isTethered: true });
  try {
    await endLeftoverJobs(join(home, 'jobs'));
    const contextFor = await contextFactory(home, runner);
    const onReady = () => options.onReady?.({ name, home });
    await serve({ temporal, jobs, labels: [...new Set(labels)], name, home, files, contextFor, signal, say, onReady });
  } finally {
    runner.close();
    await lock.release();
  }
}
