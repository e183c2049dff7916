import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Work } from '../../machines/values.js';
import { lstatIfThere, namesIn, readOwnJson, replaceJson, textIfThere } from '../files.js';
import type { RepoContext } from '../repo-context.js';

export interface Installed {
  fingerprint: string;
  at: number;
  /** The untracked paths that `setup` made. A folder ends in a slash. */
  made: string[];
  /** The paths in `made` that git does not ignore. */
  unignored: string[];
  /** Identify the paths in `made` after a move. */
  marks?: string[];
  /** The number of files and folders under `made`. */
  count: number;
}

/** The record of a pooled worktree. It is stored beside the folder, out of the executor's way. */
export interface Worktree {
  path: string;
  /** The inode and creation time, which tell our folder from another at the same path. */
  birth: string;
  slot?: number;
  /** The key of the last `prepare` that reset the worktree. */
  resetBy?: string;
  /**
   * That `prepare`'s commit. A key can recur with another commit if the journal was lost before its task left a trace.
   */
  resetTo?: string;
  /** Paths that `copy` and `link` put there. */
  supplied: string[];
  /** Identify the paths in `supplied` after a move. */
  marks?: string[];
  installed?: Installed;
  /** Set while an executor's work here is not yet saved under a ref. */
  unsaved?: { key: string; start: Work; isLent?: boolean };
  /** Nested repositories that hold work. A worktree with any is never cleaned for another task, nor removed. */
  nested: string[];
  /** The worktree has left the pool because of `nested`. */
  isRetired?: boolean;
}

export const ownIndexName = 'ashore-index';

export function saveWorktree(worktree: Worktree): void {
  const file = `${worktree.path}.json`;
  // Replacing a file makes ext4 write it out, which costs fifty times as much as reading it.
  if (textIfThere(file) !== JSON.stringify(worktree)) replaceJson(file, worktree);
}

export function birthOf(path: string): string | undefined {
  const stats = lstatIfThere(path);
  return stats?.isDirectory() ? `${stats.ino}@${stats.birthtimeMs}` : undefined;
}

/** Where the folder's `.git` file points. */
export function pointerOf(path: string): string | undefined {
  const file = join(path, '.git');
  if (!lstatIfThere(file)?.isFile()) return undefined;
  return resolve(path, readFileSync(file, 'utf8').replace(/^gitdir: |\s+$/g, ''));
}

/** Like `pointerOf`, but only for a worktree of this repository. */
export function gitDirOf(ctx: RepoContext, path: string): string | undefined {
  const gitDir = pointerOf(path);
  return gitDir?.startsWith(join(ctx.git.repository.commonDir, 'worktrees/')) ? gitDir : undefined;
}

/** `missing`: nothing is there. `foreign`: a folder that we did not make. `unlinked`: ours, but git has lost it. */
type Condition = 'sound' | 'unlinked' | 'missing' | 'foreign';

export function conditionOf(ctx: RepoContext, { path, birth }: Worktree): Condition {
  const stats = lstatIfThere(path);
  if (!stats) return 'missing';
  if (!stats.isDirectory()) return 'foreign';
  const gitDir = gitDirOf(ctx, path);
  const pointsBack = gitDir && textIfThere(join(gitDir, 'gitdir'))?.trim();
  const isOurs = birthOf(path) === birth;
  // A folder restored from a backup has a new `birth`, but only our worktrees have our index.
  if (gitDir && pointsBack && resolve(gitDir, pointsBack) === join(path, '.git'))
    return isOurs || existsSync(join(gitDir, ownIndexName)) ? 'sound' : 'foreign';
  if (gitDir || isOurs) return 'unlinked';
  return namesIn(path).length === 0 ? 'missing' : 'foreign';
}

export const readWorktree = (path: string): Worktree => ({
  birth: '',
  supplied: [],
  nested: [],
  ...readOwnJson<Worktree>(`${path}.json`),
  path,
});

export function allWorktrees(ctx: RepoContext): Worktree[] {
  const names = namesIn(ctx.worktrees).flatMap(
    (name) => /^((?:work|check)-\d+(?:_\d+)?)(?:\.json)?$/.exec(name)?.[1] ?? [],
  );
  return [...new Set(names)].sort().map((name) => readWorktree(join(ctx.worktrees, name)));
}

/** The pool's name for a worktree. Its folder has a suffix if the plain name was taken. */
export const workspaceOf = ({ path }: Worktree) => basename(path).replace(/_\d+$/, '');

/** Returns the workspace's existing worktree, or else the first free path for one. */
export function locate(
  ctx: RepoContext,
  workspace: string,
): { worktree: Worktree; condition: Condition; foreign: string[] } {
  const names = namesIn(ctx.worktrees);
  const foreign: string[] = [];
  let free: Worktree | undefined;
  for (let number = 1; ; number++) {
    const name = number === 1 ? workspace : `${workspace}_${number}`;
    const worktree = readWorktree(join(ctx.worktrees, name));
    const condition = conditionOf(ctx, worktree);
    if (condition === 'foreign') foreign.push(worktree.path);
    else if (condition === 'missing') free ??= worktree;
    else if (!worktree.isRetired) return { worktree, condition, foreign };
    const hasMore = names.some(
      (each) => each.startsWith(`${workspace}_`) && Number.parseInt(each.slice(workspace.length + 1), 10) > number,
    );
    if (free && !hasMore) return { worktree: free, condition: 'missing', foreign };
  }
}
