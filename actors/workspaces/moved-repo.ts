import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { namesIn, readOwnJson, replaceFile, replaceJson } from '../files.js';
import { worktreeRecords } from '../git/checkouts.js';
import type { RepoContext } from '../repo-context.js';
import { borrowObjects, hasOwnGit } from './git/jobs-git.js';
import { treeOf } from './git/tree.js';
import { allWorktrees, pointerOf, saveWorktree } from './record.js';

/** Where a run's worktrees were, and the git folder that they borrowed from. */
interface Pool {
  folder: string;
  gitDir: string;
}

/** A stored run may have linked worktrees, of which git's own records tell the same. */
function poolOfRecords(ctx: RepoContext): Pool | undefined {
  const isOfThisRun = (path: string) =>
    basename(dirname(path)) === ctx.plan.name && resolve(path, '../../..') === resolve(ctx.worktrees, '../..');
  const path = worktreeRecords(ctx.git).find((each) => each.path && isOfThisRun(each.path))?.path;
  return path === undefined ? undefined : { folder: dirname(path), gitDir: pointerOf(path) ?? '' };
}

/** Worktrees are stored by repository path. If the repository has moved, this moves them too, with their work. */
export function followRepository(ctx: RepoContext): void {
  const now: Pool = { folder: ctx.worktrees, gitDir: ctx.git.repository.commonDir };
  const note = join(now.gitDir, 'ashore/.pools', ctx.plan.name);
  const noted = readOwnJson<Pool>(note);
  if (noted?.folder === now.folder) return;
  const before = noted ?? poolOfRecords(ctx);
  // A copy of the repository has the same note, but the original still needs those worktrees.
  if (before && before.folder !== now.folder && !existsSync(before.gitDir)) {
    mkdirSync(dirname(now.folder), { recursive: true });
    if (existsSync(before.folder) && namesIn(now.folder).length === 0) renameSync(before.folder, now.folder);
    for (const worktree of allWorktrees(ctx)) {
      // An install may have its own path written into it, as a virtual environment does.
      if (worktree.installed) saveWorktree({ ...worktree, installed: { ...worktree.installed, fingerprint: '' } });
      if (hasOwnGit(treeOf(ctx, worktree))) borrowObjects(treeOf(ctx, worktree));
      const old = join(before.folder, basename(worktree.path));
      const record = worktreeRecords(ctx.git).find(({ path }) => path === old);
      if (!record || !pointerOf(worktree.path)) continue;
      replaceFile(join(worktree.path, '.git'), `gitdir: ${record.gitDir}\n`);
      replaceFile(join(record.gitDir, 'gitdir'), `${join(worktree.path, '.git')}\n`);
    }
  }
  // Do this last: after a crash, the outdated note is what shows that the move is unfinished.
  mkdirSync(dirname(note), { recursive: true });
  replaceJson(note, now);
}
