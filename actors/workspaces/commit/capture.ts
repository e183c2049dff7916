import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { InputOf, OutputOf } from '../../../machines/effects.js';
import type { Work } from '../../../machines/values.js';
import { lstatIfThere } from '../../files.js';
import { undoStrayMoves } from '../../git/branch/stray-moves.js';
import { commitTree, resolveAll, startAt, workAt, workRef } from '../../git/commits.js';
import { GitFailure, type GitOptions } from '../../git/git.js';
import { foldersOf, isWithin } from '../../globs.js';
import { partOf } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { clearLeftovers, ownIndex, withOwnIndex } from '../checkout.js';
import { providedPaths } from '../dependencies/installed.js';
import { saveWorktree, type Worktree } from '../record.js';
import { findWorktree, inside, requireGitDir } from '../register.js';
import { submodulesOf, submodulesWithWork } from '../submodules.js';
import { stageCaseRenames } from './letter-case.js';
import { correctStaging } from './staging.js';

/** Git rejects a path through a link or into a submodule, even as an exclusion. It would add neither anyway. */
function isReachable(root: string, path: string): boolean {
  return foldersOf(path.replace(/\/$/, '')).every(
    (folder) => lstatIfThere(join(root, folder))?.isDirectory() && !existsSync(join(root, folder, '.git')),
  );
}

/** Stages everything but `except`. Returns false if git met an unknown nested repository. */
async function addAll(ctx: RepoContext, options: GitOptions, except: string[]): Promise<boolean> {
  const input = ['.', ...except.map((path) => `:(exclude,literal)${path}`)].join('\0');
  const args = ['-c', 'core.safecrlf=false', 'add', '--all', '--pathspec-from-file=-', '--pathspec-file-nul'];
  const { exit, stderr } = await ctx.git.bytes(args, { ...options, input, allow: [1, 128] });
  if (exit !== 128 && stderr.includes('embedded git repository')) return false;
  // git adds the rest but exits 1 when an excluded path is ignored.
  if (exit === 0 || (exit === 1 && stderr.includes('are ignored by one of'))) return true;
  throw new GitFailure(`git add failed: ${stderr.trim().slice(-1000)}`);
}

/** Writes the worktree's content as a tree, whatever the executor did to its index, branch or HEAD. */
async function readContent(ctx: RepoContext, worktree: Worktree, start: Work, trustsIndex: boolean) {
  const { git } = ctx;
  const own = ownIndex(ctx, worktree);
  const options = withOwnIndex(ctx, worktree);
  const usedGit = lstatIfThere(own)?.ino !== lstatIfThere(join(requireGitDir(ctx, worktree.path), 'index'))?.ino;
  clearLeftovers(ctx, worktree);
  if (usedGit) await undoStrayMoves(ctx, inside(ctx, worktree));

  const provided = providedPaths(worktree);
  // A changed submodule stays at its recorded commit: no other worktree could fetch a commit that exists only here.
  const changed = await submodulesWithWork(git, worktree.path, start.commit, provided);
  const except = [...provided, ...changed].filter((path) => isReachable(worktree.path, path));

  let nested: string[] = [];
  if (!trustsIndex || !existsSync(own) || !(await addAll(ctx, options, except).catch(() => false))) {
    rmSync(own, { force: true });
    await git.text(['read-tree', start.tree], options);
    const untracked = await git.fields(['ls-files', '-z', '--others', '--exclude-standard'], options);
    const declared = new Set((await submodulesOf(git, worktree.path)).map(({ path }) => `${path}/`));
    const isLeftOut = isWithin(except);
    const strays = untracked.filter((path) => path.endsWith('/') && !declared.has(path) && !isLeftOut(path));
    nested = strays.map((path) => path.slice(0, -1));
    await addAll(ctx, options, [...except, ...nested]);
  }

  const staging = { ctx, worktree, own: options, start, except, usedGit };
  await stageCaseRenames(staging);
  await correctStaging(staging);
  return { tree: await git.text(['write-tree'], options), nested: [...nested, ...changed] };
}

/** Also detaches HEAD: an executor may have left it on a branch, even on the integration branch. */
export const saveAs = (ctx: RepoContext, worktree: Worktree, key: string, tree: string, on: Work) =>
  commitTree(ctx, key, tree, on, inside(ctx, worktree));

async function commitContent(ctx: RepoContext, worktree: Worktree, key: string, start: Work): Promise<Work> {
  const commit = async (trustsIndex: boolean) => {
    const { tree, nested } = await readContent(ctx, worktree, start, trustsIndex);
    worktree.nested = nested;
    if (nested.length > 0) saveWorktree(worktree);
    return saveAs(ctx, worktree, key, tree, start);
  };
  // Retry with a fresh index: git does not re-store a file that is in the index, even if `git gc` deleted its blob.
  return commit(true).catch(() => commit(false));
}

export async function capture(
  ctx: RepoContext,
  { key, workspace, start }: InputOf<'capture'>,
): Promise<OutputOf<'capture'>> {
  const worktree = await findWorktree(ctx, workspace, start.commit);
  const saved = await workAt(ctx.git, workRef(ctx, key));
  const work = saved ?? (worktree && (await commitContent(ctx, worktree, key, start)));
  if (!work)
    return { kind: 'vanished', fault: { message: 'its worktree was deleted while it held work', at: Date.now() } };
  // A person may keep editing a lent worktree, so it is salvaged again before its next use.
  const unsaved = worktree?.unsaved?.isLent ? { key, start: work, isLent: true } : undefined;
  if (worktree) saveWorktree({ ...worktree, unsaved });
  return { kind: 'captured', work, nested: worktree?.nested ?? [] };
}

/** Saves an executor's uncommitted work under a ref. Call this before resetting or removing a worktree. */
export async function salvage(ctx: RepoContext, worktree: Worktree): Promise<void> {
  if (!worktree.unsaved) return;
  const { key, start, isLent } = worktree.unsaved;
  // The start commit may be gone, if the repository was pruned, or deleted and cloned again.
  const [isThere] = await resolveAll(ctx.git, [`${start.commit}^{commit}`]);
  const on = isThere ? start : await startAt(ctx.git, 'HEAD');
  const { tree, commit } = await commitContent(ctx, worktree, partOf(key, 'saved'), on ?? start);
  if (isLent && tree !== start.tree)
    ctx.warn(
      key,
      `Edits in ${worktree.path} were never submitted. See them: git diff ${start.commit.slice(0, 10)} ${commit.slice(0, 10)}`,
    );
  worktree.unsaved = undefined;
  saveWorktree(worktree);
}
