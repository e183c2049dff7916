import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { namesIn, replaceFile } from '../files.js';
import { worktreeRecords } from '../git/checkouts.js';
import type { RepoContext } from '../repo-context.js';
import { gitDirOf, pointerOf, readWorktree, saveWorktree } from './record.js';

/** A copy of a repository has the original's records too, but there each worktree still leads to a repository. */
function isStranded(path: string): boolean {
  const pointer = pointerOf(path);
  return pointer !== undefined && !existsSync(pointer);
}

/** A run's worktrees are filed under its repository's path. If that has changed, they follow, with the work in them. */
export function followRepository(ctx: RepoContext): void {
  const pool = ctx.worktrees;
  const isEarlierPool = (folder: string) =>
    folder !== pool && basename(folder) === basename(pool) && resolve(folder, '../..') === resolve(pool, '../..');

  for (const { gitDir, path: before } of worktreeRecords(ctx.git)) {
    if (!before || !isEarlierPool(dirname(before))) continue;
    if (isStranded(before) && namesIn(pool).length === 0) {
      mkdirSync(dirname(pool), { recursive: true });
      renameSync(dirname(before), pool);
    }
    const path = join(pool, basename(before));
    if (existsSync(before) || !pointerOf(path)) continue;

    // An install may have its own path written into it, as a virtual environment does.
    const worktree = readWorktree(path);
    if (worktree.installed) saveWorktree({ ...worktree, installed: { ...worktree.installed, fingerprint: '' } });
    if (isStranded(path)) replaceFile(join(path, '.git'), `gitdir: ${gitDir}\n`);
    // Last, because after a crash it is this record that says that something is left to do.
    if (gitDirOf(ctx, path) === gitDir) replaceFile(join(gitDir, 'gitdir'), `${join(path, '.git')}\n`);
  }
}
