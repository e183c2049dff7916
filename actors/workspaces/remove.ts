import { rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../plan/refusal.js';
import { orUndefined } from '../files.js';
import { worktreeRecords } from '../git/checkouts.js';
import type { RepoContext } from '../repo-context.js';
import { salvage } from './commit/capture.js';
import { worktreeCost } from './cost.js';
import { keptInstallsOf } from './dependencies/shared/copies.js';
import { unpinAll } from './git/borrowed.js';
import { stopServices } from './jobs/services.js';
import { allWorktrees, conditionOf, readWorktree, type Worktree, workspaceOf } from './record.js';
import { discard, emptyTrash, leaveAlone, moveToTrash } from './register.js';
import { retire } from './reset.js';

interface Removal {
  worktree: Worktree;
  keptBecause?: string;
}

/** Decides which worktrees a clean-up would keep, and why. `held` are the workspaces that machines are using. */
export function judgeWorktrees(ctx: RepoContext, held: ReadonlySet<string>): Removal[] {
  const known = allWorktrees(ctx);
  const recordOnly = worktreeRecords(ctx.git).flatMap(({ path }) =>
    path && dirname(path) === ctx.worktrees && !known.some((each) => each.path === path) ? readWorktree(path) : [],
  );
  return [...known, ...recordOnly].map((worktree) => {
    const condition = conditionOf(worktree);
    if (condition === 'foreign') return { worktree, keptBecause: 'ashore did not make it' };
    if (condition === 'missing') return { worktree };
    if (worktree.nested.length > 0)
      return {
        worktree,
        keptBecause: `the work in ${worktree.nested.join(', ')} is in no commit, so delete it yourself when you are done with it`,
      };
    return held.has(workspaceOf(worktree)) ? { worktree, keptBecause: 'a task is using it' } : { worktree };
  });
}

/** Removes the worktrees that are not held, and the kept installs. A failure only warns, and the next clean-up tries again. */
export async function removeWorktrees(ctx: RepoContext, held: ReadonlySet<string>, isHurried = false): Promise<void> {
  for (const { worktree, keptBecause } of judgeWorktrees(ctx, held)) {
    const { path } = worktree;
    const condition = conditionOf(worktree);
    try {
      if (condition === 'foreign') {
        leaveAlone(ctx, path);
        continue;
      }
      if (held.has(workspaceOf(worktree)) && keptBecause) continue;
      await stopServices(ctx, worktree);
      if (condition !== 'missing') await salvage(ctx, worktree);
      if (condition !== 'missing' && worktree.nested.length > 0) retire(ctx, worktree);
      else {
        discard(ctx, worktree);
        ctx.warn(path, null);
      }
    } catch (error) {
      ctx.warn(path, `${path} could not be removed (${messageOf(error)}). Try again: ashore clean`);
    }
  }
  moveToTrash(ctx, keptInstallsOf(ctx));
  if (allWorktrees(ctx).every((each) => conditionOf(each) !== 'sound')) await unpinAll(ctx);
  // If deleting is known to be slow, do not wait for it.
  const patience = worktreeCost(ctx.git.repository) > 500 ? 100 : 10_000;
  await emptyTrash(ctx, isHurried ? patience : undefined);
  // This fails if the folder is gone already or is not empty. Neither is worth a warning.
  orUndefined(() => rmdirSync(ctx.worktrees));
}
