import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { namesIn, textIfThere } from '../files.js';
import type { Git } from './git.js';

/** Git's records of linked worktrees: each one's own git folder, and the folder that it is for. */
export function worktreeRecords(git: Git): Array<{ gitDir: string; path: string | undefined }> {
  const parent = join(git.repository.commonDir, 'worktrees');
  return namesIn(parent).map((name) => {
    const gitDir = join(parent, name);
    const pointer = textIfThere(join(gitDir, 'gitdir'))?.trim();
    return { gitDir, path: pointer ? dirname(resolve(gitDir, pointer)) : undefined };
  });
}

/**
 * A quick test that saves most landings a git command. With reftable, HEAD only says `.invalid`, so git must be asked.
 */
function mayBeCheckedOut(git: Git, ref: string): boolean {
  const { commonDir } = git.repository;
  const parent = join(commonDir, 'worktrees');
  const gitDirs = [commonDir, ...namesIn(parent).map((name) => join(parent, name))];
  return gitDirs.some((gitDir) => {
    const head = textIfThere(join(gitDir, 'HEAD'))?.trim() ?? '';
    if (head.startsWith('ref: ')) return [ref, 'refs/heads/.invalid'].includes(head.slice(5));
    return !/^[0-9a-f]+$/.test(head) || ['rebase-merge', 'rebase-apply'].some((kind) => existsSync(join(gitDir, kind)));
  });
}

/** The checkout that has this branch, if any. Moving the branch under it would show as staged deletions there. */
export async function findCheckout(git: Git, ref: string): Promise<string | undefined> {
  if (!mayBeCheckedOut(git, ref)) return undefined;
  const fields = await git.fields(['worktree', 'list', '--porcelain', '-z']);
  const index = fields.indexOf(`branch ${ref}`);
  if (index >= 0)
    return fields
      .slice(0, index)
      .findLast((field) => field.startsWith('worktree '))
      ?.slice(9);

  // A branch that is being rebased is listed as detached, but the rebase will write it when it ends.
  const main = { gitDir: git.repository.commonDir, path: fields[0]?.slice(9) };
  const isRebasing = (gitDir: string) =>
    ['rebase-merge', 'rebase-apply'].some((kind) => textIfThere(join(gitDir, kind, 'head-name'))?.trim() === ref);
  return [main, ...worktreeRecords(git)].find(({ gitDir }) => isRebasing(gitDir))?.path;
}
