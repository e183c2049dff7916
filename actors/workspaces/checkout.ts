import { existsSync, linkSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ifThere, namesIn } from '../files.js';
import type { GitOptions } from '../git/git.js';
import { tableLocksIn } from '../git/reftable.js';
import { asIgnorePattern } from '../globs.js';
import type { RepoContext } from '../repo-context.js';
import { noteSpellings } from './commit/letter-case.js';
import { ownIndexName, type Worktree } from './record.js';
import { inside, requireGitDir } from './register.js';
import { checkedOutSubmodules, updateSubmodules } from './submodules.js';

/**
 * The index as ashore last wrote it. A job may tamper with the real index, say by marking a file unchanged, without
 * misleading the commit or the next checkout. Git replaces an index by renaming, so a hard link keeps ours.
 */
export const ownIndex = (ctx: RepoContext, { path }: Worktree) => join(requireGitDir(ctx, path), ownIndexName);

export const withOwnIndex = (ctx: RepoContext, worktree: Worktree): GitOptions =>
  inside(ctx, worktree, { GIT_INDEX_FILE: ownIndex(ctx, worktree) });

/** What a job, or a git that was killed, can leave in a worktree's git folder. */
const leftovers = /\.lock$|^(rebase-merge|rebase-apply|sequencer|(MERGE|BISECT)_.*|(CHERRY_PICK|REVERT|REBASE)_HEAD)$/;

export function clearLeftovers(ctx: RepoContext, { path }: Worktree): void {
  const gitDir = requireGitDir(ctx, path);
  for (const name of namesIn(gitDir))
    if (leftovers.test(name)) rmSync(join(gitDir, name), { recursive: true, force: true });
  for (const lock of tableLocksIn(gitDir)) rmSync(lock, { force: true });
}

export async function checkOut(ctx: RepoContext, worktree: Worktree, commit: string): Promise<void> {
  const own = ownIndex(ctx, worktree);
  const index = join(requireGitDir(ctx, worktree.path), 'index');
  clearLeftovers(ctx, worktree);
  ifThere(() => renameSync(own, index));
  // Renaming a file onto a hard link to itself does nothing, and leaves both names.
  rmSync(own, { force: true });
  await ctx.git.text(['checkout', '--quiet', '--force', '--detach', commit], inside(ctx, worktree));
  if (existsSync(index)) linkSync(index, own);
  await noteSpellings(ctx, worktree);
  if (worktree.nested.length === 0) await updateSubmodules(ctx.git, worktree.path, ctx.git.repository.commonDir);
}

export async function removeUntracked(ctx: RepoContext, worktree: Worktree, except: string[]): Promise<void> {
  const clean = (paths: string[]) => ['clean', '-ffdxq', ...paths.flatMap((path) => ['-e', asIgnorePattern(path)])];
  await ctx.git.text(clean(except), inside(ctx, worktree));
  for (const folder of await checkedOutSubmodules(ctx.git, worktree.path)) {
    const spared = except.flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []));
    await ctx.git.text(clean(spared), { cwd: join(worktree.path, folder) });
  }
}
