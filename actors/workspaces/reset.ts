import type { InputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { hasFunctionIn } from '../jobs/running-functions.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut, removeUntracked } from './checkout.js';
import { salvage } from './commit/capture.js';
import { copyAndLink } from './dependencies/copy-and-link.js';
import { marksOf } from './dependencies/file-marks.js';
import { fingerprintOf, restoreInstall } from './dependencies/installed.js';
import { putInGit } from './git/jobs-git.js';
import { treeOf } from './git/tree.js';
import { stopServices } from './jobs/services.js';
import { birthOf, locate, saveWorktree, type Worktree } from './record.js';
import { createWorktree, discard, emptyTrash } from './register.js';
import { claimSlot } from './slots.js';

export type Request = InputOf<'prepare'>;

const cloneOf = ({ git }: RepoContext) => birthOf(git.repository.commonDir);

export const isOfThisClone = (ctx: RepoContext, { resetIn }: Worktree) =>
  resetIn === undefined || resetIn === cloneOf(ctx);

export const isResumedIn = ({ resetBy = '' }: Worktree, { resume, key }: Request) =>
  resume && ownerOf(resetBy) === ownerOf(key);

export async function reuseOrReplace(
  ctx: RepoContext,
  found: Worktree | undefined,
  request: Request,
): Promise<Worktree> {
  if (found) {
    await stopServices(ctx, found);
    await salvage(ctx, found);
    const isResumed = isResumedIn(found, request);
    if (found.nested.length > 0 && !isResumed) retire(ctx, found);
    else if (hasFunctionIn(found.path)) saveWorktree({ ...found, isRetired: true });
    else {
      try {
        return await reset(ctx, found, request, isResumed ? 'resumed' : 'reused');
      } catch (error) {
        if (found.nested.length > 0) throw error;
        // The last job's leftovers must not fail this task. If a new worktree fails too, that error is reported.
        discard(ctx, found);
        await emptyTrash(ctx);
      }
    }
  }
  const { worktree: gone } = locate(ctx, request.workspace);
  await stopServices(ctx, gone);
  return reset(ctx, createWorktree(gone.path), request, 'new');
}

export function retire(ctx: RepoContext, worktree: Worktree): void {
  saveWorktree({ ...worktree, isRetired: true });
  const inner = worktree.nested.join(', ');
  ctx.warn(
    worktree.path,
    `${worktree.path} is kept: the work in ${inner} is in no commit. Delete the folder when you are done with it.`,
  );
}

async function reset(
  ctx: RepoContext,
  worktree: Worktree,
  { key, work }: Request,
  use: 'new' | 'reused' | 'resumed',
): Promise<Worktree> {
  const isResumed = use === 'resumed';
  await checkOut(ctx, worktree, work.commit, !isResumed);

  const had = worktree.installed;
  const slot = await claimSlot(ctx, worktree);
  // `setup` may have written its ports into a file.
  const hasOldPorts = had !== undefined && slot !== worktree.slot;
  const wanted = ctx.plan.setup.length > 0 ? await fingerprintOf(ctx, worktree, key) : undefined;
  // A check would test the old build in place of the work.
  const hasOldBuild = !isResumed && (had?.builtFrom ?? work.tree) !== work.tree;
  const fits = had?.fingerprint === wanted && !hasOldPorts && !hasOldBuild;
  if (!fits || (had && !isResumed && !(await restoreInstall(worktree, had)))) worktree.installed = undefined;

  const gitConfig = isResumed ? undefined : worktree.installed?.gitConfig;
  if (gitConfig !== undefined) putInGit(treeOf(ctx, worktree), 'config', gitConfig);

  // A resumed task keeps its ignored files, unless `setup` reruns: they would then count as part of the install.
  const keepsFiles = isResumed && (fits || worktree.nested.length > 0);
  if (!keepsFiles && use !== 'new') {
    saveWorktree(worktree);
    await removeUntracked(ctx, worktree, worktree.installed?.made ?? []);
  }
  worktree.slot = slot;
  saveWorktree(worktree);
  worktree.supplied = [...(keepsFiles ? worktree.supplied : []), ...(await copyAndLink(ctx, worktree))];
  worktree.marks = marksOf(worktree, worktree.supplied, keepsFiles ? worktree.marks : []);
  worktree.resetBy = key;
  worktree.resetTo = work.commit;
  worktree.resetIn = cloneOf(ctx);
  saveWorktree(worktree);
  return worktree;
}
