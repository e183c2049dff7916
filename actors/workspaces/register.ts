import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../../plan/refusal.js';
import { codeOf, namesIn } from '../files.js';
import { worktreeRecords } from '../git/checkouts.js';
import type { RepoContext } from '../repo-context.js';
import { removeFolder } from './folders.js';
import { birthOf, locate, ownFolderOf, pointerOf, readWorktree, saveWorktree, type Worktree } from './record.js';
import { releaseSlot } from './slots.js';

/**
 * A stored run may have linked worktrees. This drops git's record of one. `git worktree prune` would also drop the
 * user's own records, such as those of a disk that is unplugged.
 */
export function dropRecords(ctx: RepoContext, path: string): void {
  for (const record of worktreeRecords(ctx.git))
    if (record.path === path) rmSync(record.gitDir, { recursive: true, force: true });
}

/** Makes an empty worktree. */
export function createWorktree(path: string): Worktree {
  rmSync(ownFolderOf({ path }), { recursive: true, force: true });
  mkdirSync(path, { recursive: true });
  const worktree = { path, birth: birthOf(path) ?? '', supplied: [], nested: [] };
  saveWorktree(worktree);
  return worktree;
}

/** Saves a blank record, so that the next clean-up looks again and withdraws the warning once the folder is gone. */
export function leaveAlone(ctx: RepoContext, path: string): void {
  releaseSlot(ctx, readWorktree(path));
  if (!pointerOf(path)) dropRecords(ctx, path);
  rmSync(ownFolderOf({ path }), { recursive: true, force: true });
  saveWorktree({ path, birth: '', supplied: [], nested: [] });
  ctx.warn(path, `${path} is not a folder that ashore made. It was left alone.`);
}

/** Returns the workspace's worktree, or undefined if its folder is gone. */
export function findWorktree(ctx: RepoContext, workspace: string): Worktree | undefined {
  const { worktree, condition, foreign } = locate(ctx, workspace);
  for (const path of foreign) leaveAlone(ctx, path);
  return condition === 'missing' ? undefined : worktree;
}

export function moveToTrash(ctx: RepoContext, folder: string): void {
  if (existsSync(folder)) renameSync(folder, join(ctx.worktrees, `trash-${basename(folder)}-${Date.now()}`));
}

/** Takes a worktree out of the pool at once. Its files are deleted by `emptyTrash`. */
export function discard(ctx: RepoContext, worktree: Worktree): void {
  const { path } = worktree;
  for (const folder of [path, ownFolderOf(worktree)]) moveToTrash(ctx, folder);
  dropRecords(ctx, path);
  releaseSlot(ctx, worktree);
  rmSync(`${path}.json`, { force: true });
}

export const trashOf = (ctx: RepoContext) =>
  namesIn(ctx.worktrees)
    .filter((name) => name.startsWith('trash-'))
    .map((name) => join(ctx.worktrees, name));

/** Warns of what cannot be deleted now. The next clean-up tries again. */
export async function emptyTrash(ctx: RepoContext, patience?: number): Promise<void> {
  const failures: string[] = [];
  await Promise.all(
    trashOf(ctx).map((path) =>
      removeFolder(path, patience).catch((error) => failures.push(`${path} (${codeOf(error) ?? messageOf(error)})`)),
    ),
  );
  failures.sort();
  const more = failures.length > 1 ? ` and ${failures.length - 1} more` : '';
  const warning = `The old worktree ${failures[0]}${more} could not be removed. No work is in there. Delete it by hand, or try again: ashore clean`;
  ctx.warn('trash', failures.length > 0 ? warning : null);
}
