import { join } from 'node:path';
import { lstatIfThere } from '../../files.js';
import type { GitOptions } from '../../git/git.js';
import type { RepoContext } from '../../repo-context.js';
import { ownFolderOf, pointerOf, type Worktree } from '../record.js';

/**
 * A workspace, or a submodule in one, as ashore's git sees it. The `.git` in it belongs to the jobs, and may hold any
 * hook, filter or setting. So ashore's commands name a git folder and an index that no job writes.
 */
export interface Tree {
  path: string;
  /** The git folder that has the objects and the user's settings. */
  gitDir: string;
  /** ashore's own folder for this tree, which holds the index. */
  own: string;
}

export const treeOf = ({ git }: RepoContext, worktree: Worktree): Tree => ({
  path: worktree.path,
  gitDir: git.repository.commonDir,
  own: ownFolderOf(worktree),
});

/** The index as ashore last wrote it. A job may mark a file unchanged in its own, and still mislead no commit. */
export const ownIndex = ({ own }: Tree) => join(own, 'index');

export const optionsOf = (tree: Tree, index = ownIndex(tree)): GitOptions => ({
  cwd: tree.path,
  env: { GIT_DIR: tree.gitDir, GIT_WORK_TREE: tree.path, GIT_INDEX_FILE: index },
});

export const inside = (ctx: RepoContext, worktree: Worktree) => optionsOf(treeOf(ctx, worktree));

/** The index that the jobs' git uses, unless a job has removed it. */
export function jobsIndex({ path }: Tree): string | undefined {
  const index = join(pointerOf(path) ?? join(path, '.git'), 'index');
  return lstatIfThere(index)?.isFile() ? index : undefined;
}
