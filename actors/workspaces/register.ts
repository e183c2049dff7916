import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from '../../plan/refusal.js';
import { codeOf, namesIn } from '../files.js';
import { betweenWorktreeCommands, worktreeRecords } from '../git/checkouts.js';
import type { GitOptions } from '../git/git.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { removeFolder } from './folders.js';
import { birthOf, gitDirOf, locate, readWorktree, saveWorktree, type Worktree } from './record.js';
import { releaseSlot } from './slots.js';

/** Git options that name both folders explicitly, so that a damaged worktree cannot send git to another repository. */
export function inside(ctx: RepoContext, { path }: Worktree, env: Record<string, string> = {}): GitOptions {
  return { cwd: path, env: { GIT_DIR: requireGitDir(ctx, path), GIT_WORK_TREE: path, ...env } };
}

export function requireGitDir(ctx: RepoContext, path: string): string {
  const gitDir = gitDirOf(ctx, path);
  if (!gitDir) throw new Error(`the worktree ${path} is gone`);
  return gitDir;
}

/** `git worktree prune` would also drop the user's own records, such as those of a disk that is unplugged. */
function dropRecords(ctx: RepoContext, path: string): void {
  for (const record of worktreeRecords(ctx.git))
    if (record.path === path) rmSync(record.gitDir, { recursive: true, force: true });
}

async function add(ctx: RepoContext, path: string, commit: string): Promise<void> {
  await betweenWorktreeCommands(() => {
    dropRecords(ctx, path);
    const args = ['worktree', 'add', '--quiet', '--detach', '--no-checkout', path, commit];
    return ctx.git.text(args, { cwd: ctx.git.repository.root });
  });
}

/** Registers an empty worktree. Worktree commands run one at a time, so the slow checkout is left to the caller. */
export async function createWorktree(ctx: RepoContext, path: string, commit: string): Promise<Worktree> {
  mkdirSync(path, { recursive: true });
  const worktree = { path, birth: birthOf(path) ?? '', supplied: [], nested: [] };
  saveWorktree(worktree);
  await add(ctx, path, commit);
  return worktree;
}

/** Registers the folder with git again, without changing its content. */
export async function relink(ctx: RepoContext, worktree: Worktree, commit: string): Promise<void> {
  const { path } = worktree;
  // Force the next `prepare` to reset it: it has no index now, and may date from an earlier repository at this path.
  Object.assign(worktree, { birth: birthOf(path), resetBy: worktree.resetBy && partOf(worktree.resetBy, 'relinked') });
  saveWorktree(worktree);
  const standIn = `${path}.link`;
  await rm(standIn, { recursive: true, force: true });
  dropRecords(ctx, path);
  await add(ctx, standIn, commit);
  const gitDir = requireGitDir(ctx, standIn);
  await rm(join(path, '.git'), { recursive: true, force: true });
  renameSync(join(standIn, '.git'), join(path, '.git'));
  writeFileSync(join(gitDir, 'gitdir'), `${join(path, '.git')}\n`);
  await rm(standIn, { recursive: true });
}

/** Saves a blank record, so that the next clean-up looks again and withdraws the warning once the folder is gone. */
export function leaveAlone(ctx: RepoContext, path: string): void {
  releaseSlot(ctx, readWorktree(path));
  if (!gitDirOf(ctx, path)) dropRecords(ctx, path);
  saveWorktree({ path, birth: '', supplied: [], nested: [] });
  ctx.warn(path, `${path} is not a folder that ashore made. It was left alone.`);
}

/** Returns the workspace's worktree, relinked if git had lost it, or undefined if its folder is gone. */
export async function findWorktree(ctx: RepoContext, workspace: string, commit: string): Promise<Worktree | undefined> {
  const { worktree, condition, foreign } = locate(ctx, workspace);
  for (const path of foreign) leaveAlone(ctx, path);
  if (condition === 'missing') return undefined;
  if (condition === 'unlinked') await relink(ctx, worktree, commit);
  return worktree;
}

/** Takes a worktree out of git and out of the pool at once. Its files are deleted by `emptyTrash`. */
export function discard(ctx: RepoContext, worktree: Worktree): void {
  const { path } = worktree;
  if (existsSync(path)) renameSync(path, join(ctx.worktrees, `trash-${basename(path)}-${Date.now()}`));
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
