import type { JobEnd } from '../../jobs/folder.js';
import { succeeded } from '../../jobs/report.js';
import type { RepoContext } from '../../repo-context.js';
import { scrub } from '../../secrets/scrub.js';
import { trust } from '../git/jobs-git.js';
import { usersSettings } from '../git/settings.js';
import { treeOf } from '../git/tree.js';
import { place, type Unplaced } from './confine.js';
import type { Placement } from './situation.js';
import { withServices } from './with-services.js';

/** Runs an agent or a `run` task's command among the workspace's services. */
export async function runExecutor(ctx: RepoContext, job: Unplaced, placement: Placement): Promise<JobEnd> {
  // A `run` task is the user's own command, and may be there to push or to sign.
  if (placement.agent === null && !ctx.jobs.hasStarted(job.key))
    trust(treeOf(ctx, placement.worktree), await usersSettings(ctx.git));

  return withServices(ctx, { key: job.key, placement, isSuccess: succeeded }, async () =>
    scrub(ctx, job.key, await ctx.jobs.run(await place(ctx, job, placement))),
  );
}
