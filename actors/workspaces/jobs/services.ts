import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Halt } from '../../../machines/values.js';
import type { Service } from '../../../plan/schema/isolation.js';
import { inShell } from '../../../plan/shell.js';
import { readOwnJson, replaceJson } from '../../files.js';
import { type JobEnd, jobEnd, readEnd, readNotes, readStop } from '../../jobs/folder.js';
import { failureOf } from '../../jobs/report.js';
import { awakeTime } from '../../jobs/supervisor/awake-time.js';
import type { RepoContext } from '../../repo-context.js';
import { allWorktrees, ownFolderOf, type Worktree } from '../record.js';
import { place } from './confine.js';
import { whileOnlyServicesRun } from './service-files.js';
import type { Placement } from './situation.js';
import { termsOf } from './terms.js';

// A service is a job, so it has a log, outlives the engine and is ended with all its processes. A file beside the
// workspace lists the services that may be running there, and is written before any starts.

interface Started extends Service {
  name: string;
  key: string;
}

/** In seconds. */
const longestStart = 120;
const longestLife = 7 * 24 * 3600;

const halt: Halt = { kind: 'stop', by: 'ashore', why: 'its workspace no longer needs it' };

const listOf = (worktree: Worktree) => join(ownFolderOf(worktree), 'services.json');
export const startedIn = (worktree: Worktree) => readOwnJson<Started[]>(listOf(worktree)) ?? [];

/**
 * `run` may stay in the foreground, or start a daemon and exit. The end of standard input is the order to stop, and
 * comes even if the supervisor is killed. All three commands share one sandbox, so that `stop` sees `run`'s processes.
 */
const scriptOf = ({ run, ready = 'true', stop = 'true' }: Service) =>
  [
    'echo started >&3',
    `{ ${inShell('sh', run)} 3>&- || echo failed >&3; } </dev/null &`,
    `{ last=; until said=$(${inShell('sh', ready)} 3>&- 2>&1); do`,
    '  code=$?; [ "$said" = "$last" ] || printf "ready: %s\\n" "$said"; last=$said',
    '  [ $code != 127 ] || { echo failed >&3; exit; }; sleep 0.1',
    'done; echo ready >&3; } </dev/null &',
    'read -r _',
    `${inShell('sh', stop)} </dev/null >&3 2>&3; echo stopped >&3`,
  ].join('\n');

const hasFailed = (folder: string) => readEnd(folder) !== undefined || readNotes(folder).includes('failed');

/** The first of the workspace's services that has stopped running. */
export const fallenIn = (ctx: RepoContext, worktree: Worktree) =>
  startedIn(worktree).find(({ key }) => !ctx.jobs.hasStarted(key) || hasFailed(ctx.jobs.folderOf(key)));

export function faultOf(ctx: RepoContext, worktree: Worktree, { name, key }: Started, what: string): JobEnd {
  const folder = ctx.jobs.folderOf(key);
  const end = readEnd(folder) ?? jobEnd('exited');
  const { how, halt: stopped, detail } = end;
  if (how === 'lost' || (stopped && stopped.why !== halt.why)) return jobEnd('lost');
  const output = failureOf({ cwd: worktree.path }, folder, end, name).evidence || detail;
  return jobEnd('fault', { detail: `the service "${name}" ${what}${output ? `: ${output}` : ''}` });
}

async function stopEach(ctx: RepoContext, worktree: Worktree): Promise<void> {
  for (const { key, stop } of startedIn(worktree).toReversed()) {
    await ctx.jobs.stop(key, halt);
    if (stop === undefined || !ctx.jobs.hasStarted(key) || readNotes(ctx.jobs.folderOf(key)).includes('stopped'))
      continue;
    // It was killed outright, and may have left something that only its `stop` removes, such as a container.
    const job = { key: `${key}~stop`, command: stop, timeout: 60 };
    await ctx.jobs.run(await place(ctx, job, { worktree, base: '', terms: termsOf(ctx, key) }));
  }
}

export async function stopServices(ctx: RepoContext, worktree: Worktree): Promise<void> {
  if (startedIn(worktree).length === 0) return;
  await whileOnlyServicesRun(ctx, worktree, () => stopEach(ctx, worktree));
  rmSync(listOf(worktree), { force: true });
}

/** A machine that is halted between two checks has no job that would stop its services. */
export async function stopServicesOf(ctx: RepoContext, key: string): Promise<void> {
  const machineOf = (each: string) => each.replace(/\d+(~\d+)?$/, '');
  for (const worktree of ctx.plan.services ? allWorktrees(ctx) : [])
    if (startedIn(worktree).some((each) => machineOf(each.key) === machineOf(key))) await stopServices(ctx, worktree);
}

/** Returns why the service is not ready, if it is not. */
async function start(
  ctx: RepoContext,
  service: Started,
  placement: Placement,
  jobKey: string,
): Promise<string | undefined> {
  const { key, name, run } = service;
  const job = { key, command: scriptOf(service), service: `${name}: ${run}`, timeout: longestLife };
  let ended: unknown;
  const note = (outcome: unknown) => {
    ended = outcome;
  };
  // The job stays attached for its whole life, so that stopping the engine stops it.
  ctx.jobs.run(await place(ctx, job, placement)).then(note, note);
  const [folder, limit] = [ctx.jobs.folderOf(key), Math.min(longestStart, ctx.plan.timeout)];
  for (const began = awakeTime(); awakeTime() - began < limit * 1000; await sleep(25)) {
    if (ended instanceof Error) throw ended;
    if (ended || hasFailed(folder) || readStop(ctx.jobs.folderOf(jobKey))) return 'did not start';
    if (readNotes(folder).includes('ready')) return undefined;
  }
  return `did not start, since its "ready" command kept failing for ${limit} s`;
}

/** Starts the plan's services in their order. A second try gets past a port or a lock that was busy for a moment. */
export async function startAll(ctx: RepoContext, jobKey: string, placement: Placement): Promise<JobEnd | undefined> {
  const { worktree } = placement;
  let number = 0;
  const nextKey = (): string => {
    const key = `${ctx.serviceKey ?? jobKey}~${++number}`;
    return ctx.jobs.hasStarted(key) || readStop(ctx.jobs.folderOf(key)) ? nextKey() : key;
  };
  let fault: JobEnd | undefined;
  for (let tries = 1; tries === 1 || (tries === 2 && fault?.how === 'fault'); tries++) {
    fault = undefined;
    const services = Object.entries(ctx.plan.services ?? {}).map(([name, each]) => ({ ...each, name, key: nextKey() }));
    replaceJson(listOf(worktree), services);
    for (const service of services) {
      const failure = await start(ctx, service, placement, jobKey);
      if (failure === undefined) continue;
      const isHalted = [jobKey, service.key].some((key) => readStop(ctx.jobs.folderOf(key)));
      await stopEach(ctx, worktree);
      fault = isHalted ? jobEnd('lost') : faultOf(ctx, worktree, service, failure);
      break;
    }
  }
  return fault;
}
