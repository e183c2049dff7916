import { type JobEnd, jobEnd } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import { whileOnlyServicesRun } from './service-files.js';
import { fallenIn, faultOf, startAll, startedIn, stopServices } from './services.js';
import type { Placement } from './situation.js';

interface Use {
  key: string;
  placement: Placement;
  /** The job goes on from an earlier check, and needs the services as that one left them. */
  continues?: boolean;
  isSuccess(end: JobEnd): boolean;
  /** After a success, another check follows. */
  hasSequel?: boolean;
}

/** Runs a job while the workspace's services run. If one of them fails, the job ends in a fault, which blames no one. */
export async function withServices(ctx: RepoContext, use: Use, run: () => Promise<JobEnd>): Promise<JobEnd> {
  const { key, placement } = use;
  const { worktree } = placement;
  const isRunning = startedIn(worktree).length > 0;
  if (ctx.jobs.isRemote || (!ctx.plan.services && !isRunning)) return run();

  const isReady = ctx.jobs.hasStarted(key) || (use.continues && isRunning);
  if (!isReady) await stopServices(ctx, worktree);
  const start = () => startAll(ctx, key, { ...placement, agent: undefined });
  const early = isReady ? undefined : await whileOnlyServicesRun(ctx, worktree, start);
  if (early) {
    await stopServices(ctx, worktree);
    return early;
  }
  const end = ctx.jobs.hasStarted(key) || !fallenIn(ctx, worktree) ? await run() : undefined;
  const isSuccess = end !== undefined && use.isSuccess(end);
  const fallen = isSuccess || end?.how === 'stopped' ? undefined : fallenIn(ctx, worktree);
  if (!isSuccess || !use.hasSequel) await stopServices(ctx, worktree);
  if (!fallen) return end ?? jobEnd('lost');
  const { how, detail } = faultOf(ctx, worktree, fallen, 'stopped while it was needed');
  return { ...(end ?? jobEnd(how)), how, detail };
}
