import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { lstatIfThere } from '../files.js';
import { Git } from '../git/git.js';
import { removeDeadTableLocks } from '../git/reftable.js';
import { foldersOf } from '../globs.js';
import { allProcesses } from '../jobs/processes.js';
import { digest } from '../names.js';
import { withScratchFolder } from '../scratch.js';

// The one place that changes a checkout of the user's. Git runs with their own settings and hooks, as if they had
// typed it, and nobody ends it half-way: if we are killed it goes on, and the next `finish` waits for it.

/** A branch's step forward in the checkout that has it. */
export interface Move {
  path: string;
  branch: string;
  from: string;
  to: string;
}

const retry = 'Then: ashore finish';

async function git({ path }: Move, args: string[], env: Record<string, string> = {}): Promise<string> {
  const marked = { GIT_OPTIONAL_LOCKS: '0', ASHORE_FINISH: digest(path), ...env };
  const { stdout, failure } = await Git.asUser(path, args, { env: marked, detached: true });
  if (!failure) return stdout;
  throw new Refusal('environment', `git failed in ${path}: ${failure.slice(-1000)}`, `Put that right. ${retry}`);
}

const fields = async (...args: Parameters<typeof git>) => (await git(...args)).split('\0').filter(Boolean);
const gitDirOf = (move: Move) => git(move, ['rev-parse', '--absolute-git-dir']);
const statOf = ({ path }: Move, file: string) => lstatIfThere(join(path, file));

const changedBy = async (move: Move, kinds: string) =>
  new Set(await fields(move, ['diff-tree', '-r', '-z', '--name-only', `--diff-filter=${kinds}`, move.from, move.to]));

/** Untracked files, ignored ones too, that are where the move would put something. */
async function inTheWay(move: Move): Promise<string[]> {
  const isNoFolder = (path: string) => statOf(move, path)?.isDirectory() === false;
  const added = [...(await changedBy(move, 'A'))];
  const taken = [...added.filter((file) => statOf(move, file)), ...added.flatMap(foldersOf).filter(isNoFolder)];
  if (taken.length === 0) return [];
  return fields(move, ['--literal-pathspecs', 'ls-files', '-z', '--others', '--', ...new Set(taken)]);
}

/** Refuses a checkout that holds anything of the user's which the move could disturb. */
export async function requireClean(move: Move): Promise<void> {
  const { path, branch } = move;
  const refuse = (what: string, remedy: string) =>
    new Refusal(
      'environment',
      `${branch} is checked out in ${path}, which ${what}. It was not touched.`,
      `${remedy} ${retry}`,
    );
  if (!existsSync(path)) throw refuse('is not there', 'If it is gone for good, run "git worktree prune".');
  const gitDir = await gitDirOf(move);
  const unfinished = ['rebase-merge', 'rebase-apply', 'MERGE_HEAD'];
  // With reftable these two are not files.
  const picks = ['CHERRY_PICK_HEAD', 'REVERT_HEAD'];
  const picked = await git(move, ['rev-list', '--no-walk', '--ignore-missing', ...picks, '--']);
  if (picked !== '' || unfinished.some((name) => existsSync(join(gitDir, name))))
    throw refuse('is in the middle of a merge or a rebase', 'Complete or abort that.');
  const changes = await fields(move, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no']);
  if (changes.length > 0)
    throw refuse(`has uncommitted changes (${listed(changes.map((each) => each.slice(3)))})`, 'Commit or stash them.');
  const untracked = await inTheWay(move);
  if (untracked.length > 0)
    throw refuse(`has untracked files that the work would overwrite (${listed(untracked)})`, 'Move them away.');
}

export async function isStillAtStart(move: Move): Promise<boolean> {
  return (
    (await git(move, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD'])) ===
    `${move.from}\nrefs/heads/${move.branch}`
  );
}

export async function bringAlong(move: Move): Promise<void> {
  const plainly = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', '--quiet'];
  await git(move, ['merge', ...plainly, move.to], { GIT_REFLOG_ACTION: 'ashore finish' });
}

/** The tracked files of this commit that are missing or different in the checkout. */
async function differingFrom(move: Move, commit: string): Promise<Set<string>> {
  return withScratchFolder(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    await git(move, ['read-tree', commit], env);
    const args = ['-c', 'diff.autoRefreshIndex=true', 'diff', '-z', '--name-only', '--ignore-submodules'];
    return new Set(await fields(move, args, env));
  });
}

/** Whether all that differs from the start is the move's own doing: each file is as before, as after, or not written yet. */
async function isOnlyHalfMoved(move: Move): Promise<boolean> {
  const staged = await git(move, ['write-tree']).catch(() => 'unmerged');
  const trees = await git(move, ['rev-parse', `${move.from}^{tree}`, `${move.to}^{tree}`]);
  if (!trees.split('\n').includes(staged)) return false;
  const [changed, added, removed, notBefore, notAfter] = await Promise.all([
    changedBy(move, 'AMDT'),
    changedBy(move, 'A'),
    changedBy(move, 'D'),
    differingFrom(move, move.from),
    differingFrom(move, move.to),
  ]);
  const hasContent = (file: string) => Boolean(statOf(move, file)?.size) && !statOf(move, file)?.isDirectory();
  const isForeign = (file: string) =>
    !changed.has(file) || (hasContent(file) && (notAfter.has(file) || removed.has(file)));
  return ![...notBefore, ...[...added].filter((file) => notAfter.has(file))].some(isForeign);
}

/** A move that was begun at this time. If the branch was checked out nowhere, `path` is any checkout. */
export type BegunMove = Move & { at: number; isCheckedOut: boolean };

export const isClean = (move: Move) =>
  requireClean(move).then(
    () => true,
    () => false,
  );

/**
 * Completes a move whose git may have died with us, as in a power cut. Returns false if the checkout may be half moved
 * and the user has changed it since.
 */
export async function completeMove(move: BegunMove): Promise<boolean> {
  const mark = `ASHORE_FINISH=${digest(move.path)}`;
  while (allProcesses().some((each) => each.program === 'git' && each.carries(mark))) await sleep(100);
  if (!existsSync(move.path)) return true;

  const ref = `refs/heads/${move.branch}`;
  const folders = await git(move, ['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir']);
  for (const gitDir of new Set(folders.split('\n'))) await removeDeadTableLocks(gitDir);
  const locked = [ref, ...(move.isCheckedOut ? ['index', 'HEAD', 'ORIG_HEAD'] : [])];
  const paths = locked.flatMap((name) => ['--git-path', `${name}.lock`]);
  // With reftable `refs/heads` is a file, and git refuses to make a path below it absolute.
  for (const path of (await git(move, ['rev-parse', ...paths])).split('\n')) {
    const lock = resolve(move.path, path);
    // Our git took its locks just after it began. Any other is the user's.
    const delay = (lstatIfThere(lock)?.mtimeMs ?? 0) - move.at;
    if (delay > -2000 && delay < 60_000) rmSync(lock);
  }
  if (!move.isCheckedOut || !(await isStillAtStart(move)) || (await isClean(move))) return true;
  if (!(await isOnlyHalfMoved(move))) return false;
  await git(move, ['read-tree', '--reset', '-u', move.to]);
  await git(move, ['update-ref', '-m', 'ashore finish', ref, move.to, move.from]);
  return true;
}
