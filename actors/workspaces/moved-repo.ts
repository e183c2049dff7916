import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { namesIn, replaceFile } from '../files.js';
import { worktreeRecords } from '../git/checkouts.js';
import type { RepoContext } from '../repo-context.js';
import { gitDirOf, pointerOf, readWorktree, saveWorktree } from './record.js';

/** A copied repository has the original's worktree records too, but those worktrees still point at the original. */
function isStranded(path: string): boolean {
  const pointer = pointerOf(path);
  return pointer !== undefined && !existsSync(pointer);
}

/** Worktrees are stored by repository path. If the repository has moved, this moves them too, with their work. */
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
    // Do this last: after a crash, the outdated record is what shows that the move is unfinished.
    if (gitDirOf(ctx, path) === gitDir) replaceFile(join(gitDir, 'gitdir'), `${join(path, '.git')}\n`);
  }
}
