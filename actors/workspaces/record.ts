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
  /** The tree that `setup` ran on, if it left a build. */
  builtFrom?: string;
  /** The workspace's git settings as `setup` left them. */
  gitConfig?: string;
  /** The command of `setup` that left a process running, which was ended with it. */
  leftBy?: string;
  /** Why other workspaces cannot get a copy of this install, if that is known. */
  unsharedBecause?: string;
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
  /** The `birth` of the git folder at that time. A key can also recur in a new clone at the same path. */
  resetIn?: string;
  /** Paths that `copy` and `link` put there. */
  supplied: string[];
  /** Identify the paths in `supplied` after a move. */
  marks?: string[];
  installed?: Installed;
  /** Set while an executor's work here is not yet saved under a ref. */
  unsaved?: { key: string; start: Work; isLent?: boolean };
  /** Nested repositories that hold work. A worktree with any is never cleaned for another task, nor removed. */
  nested: string[];
  /** The debris that the last commit made here left out. */
  leftOut?: string[];
  /** The worktree has left the pool because of `nested`, or of a function that was abandoned there. */
  isRetired?: boolean;
}

/** ashore's own files for a worktree, such as its index. They too lie beside the folder. */
export const ownFolderOf = ({ path }: Pick<Worktree, 'path'>) => `${path}.own`;

/** A file in the `.git` of every worktree that ashore made. */
export const ownMark = 'ashore-workspace';
/** A file in the git folder of every linked worktree of a stored run. */
export const linkedMark = 'ashore-index';

export function saveWorktree(worktree: Worktree): void {
  const file = `${worktree.path}.json`;
  // Replacing a file makes ext4 write it out, which costs fifty times as much as reading it.
  if (textIfThere(file) !== JSON.stringify(worktree)) replaceJson(file, worktree);
}

export function birthOf(path: string): string | undefined {
  const stats = lstatIfThere(path);
  return stats?.isDirectory() ? `${stats.ino}@${stats.birthtimeMs}` : undefined;
}

/** Where the folder's `.git` points, if it is a file, as in a linked worktree. */
export function pointerOf(path: string): string | undefined {
  const file = join(path, '.git');
  if (!lstatIfThere(file)?.isFile()) return undefined;
  return resolve(path, readFileSync(file, 'utf8').replace(/^gitdir: |\s+$/g, ''));
}

/** `missing`: nothing is there. `foreign`: a folder that we did not make. */
type Condition = 'sound' | 'missing' | 'foreign';

export function conditionOf({ path, birth }: Worktree): Condition {
  const stats = lstatIfThere(path);
  if (!stats) return 'missing';
  if (!stats.isDirectory()) return 'foreign';
  if (birthOf(path) === birth) return 'sound';
  // A folder restored from a backup has a new `birth`. Stored runs may have linked worktrees, which have another mark.
  const linked = pointerOf(path);
  if (existsSync(linked ? join(linked, linkedMark) : join(path, '.git', ownMark))) return 'sound';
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
    const condition = conditionOf(worktree);
    if (condition === 'foreign') foreign.push(worktree.path);
    else if (condition === 'missing') free ??= worktree;
    else if (!worktree.isRetired) return { worktree, condition, foreign };
    const hasMore = names.some(
      (each) => each.startsWith(`${workspace}_`) && Number.parseInt(each.slice(workspace.length + 1), 10) > number,
    );
    if (free && !hasMore) return { worktree: free, condition: 'missing', foreign };
  }
}
