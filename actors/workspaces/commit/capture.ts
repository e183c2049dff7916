import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { InputOf, OutputOf } from '../../../machines/effects.js';
import { ownerOf } from '../../../machines/keys.js';
import { short } from '../../../machines/short.js';
import type { Work } from '../../../machines/values.js';
import { ifThere, lstatIfThere } from '../../files.js';
import { commitTree, resolveAll, startAt, workAt, workRef } from '../../git/commits.js';
import { GitFailure, type GitOptions } from '../../git/git.js';
import { foldersOf, isWithin } from '../../globs.js';
import { partOf } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { checkOut, unlockIndex } from '../checkout.js';
import { providedPaths } from '../dependencies/installed.js';
import { jobsIndex, optionsOf, ownIndex, treeOf } from '../git/tree.js';
import { pointerOf, saveWorktree, type Worktree } from '../record.js';
import { findWorktree } from '../register.js';
import { keepBranches } from './branches.js';
import { readGitlinks } from './gitlinks.js';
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
async function readContent(ctx: RepoContext, worktree: Worktree, key: string, start: Work, trustsIndex: boolean) {
  const { git } = ctx;
  const tree = treeOf(ctx, worktree);
  const [own, options, index] = [ownIndex(tree), optionsOf(tree), jobsIndex(tree)];
  const usedGit = !index || !ifThere(() => readFileSync(own))?.equals(readFileSync(index));
  unlockIndex(tree);

  const provided = providedPaths(worktree);
  const isProvided = isWithin(provided);
  const gitlinks = await readGitlinks(git, tree, start.tree, (path) => isProvided(relative(tree.path, path)));
  const except = [...provided, ...gitlinks.places].filter((path) => isReachable(worktree.path, path));

  // An index that an interrupted capture wrote may name a nested repository, whose filters `git add` would then run.
  const unfinished = `${own}.unfinished`;
  const isSound = trustsIndex && existsSync(own) && !existsSync(unfinished);
  writeFileSync(unfinished, '');
  let nested: string[] = [];
  if (!isSound || !(await addAll(ctx, options, except).catch(() => false))) {
    rmSync(own, { force: true });
    await git.text(['read-tree', start.tree], options);
    const untracked = await git.fields(['ls-files', '-z', '--others', '--exclude-standard'], options);
    const isLeftOut = isWithin(except);
    nested = untracked.filter((path) => path.endsWith('/') && !isLeftOut(path)).map((path) => path.slice(0, -1));
    await addAll(ctx, options, [...except, ...nested]);
  }
  rmSync(unfinished);
  // A submodule with work in it stays at its recorded commit: no other worktree could fetch one that exists only here.
  for (const [path, commit] of gitlinks.moved)
    await git.text(['update-index', '--add', '--replace', '--cacheinfo', `160000,${commit},${path}`], options);

  const theirs = usedGit && index ? optionsOf(tree, index) : undefined;
  const staging = { ctx, worktree, own: options, theirs, start, except };
  await stageCaseRenames(staging);
  const leftOut = await correctStaging(staging, ctx.task(ownerOf(key)));
  return { tree: await git.text(['write-tree'], options), nested: [...nested, ...gitlinks.withWork], leftOut };
}

async function commitContent(ctx: RepoContext, worktree: Worktree, key: string, start: Work): Promise<Work> {
  const commit = async (trustsIndex: boolean) => {
    const { tree, nested, leftOut } = await readContent(ctx, worktree, key, start, trustsIndex);
    worktree.nested = nested;
    worktree.leftOut = leftOut.length > 0 ? leftOut.slice(0, 20) : undefined;
    if (nested.length + leftOut.length > 0) saveWorktree(worktree);
    return commitTree(ctx, key, tree, start);
  };
  // Retry with a fresh index: git does not re-store a file that is in the index, even if `git gc` deleted its blob.
  return commit(true).catch(() => commit(false));
}

export async function capture(
  ctx: RepoContext,
  { key, workspace, start }: InputOf<'capture'>,
): Promise<OutputOf<'capture'>> {
  const worktree = findWorktree(ctx, workspace);
  const saved = await workAt(ctx.git, workRef(ctx, key));
  const work = saved ?? (worktree && (await commitContent(ctx, worktree, key, start)));
  if (!work)
    return { kind: 'vanished', fault: { message: 'its worktree was deleted while it held work', at: Date.now() } };
  // A person may keep editing a lent worktree, so it is salvaged again before its next use.
  const unsaved = worktree?.unsaved?.isLent ? { key, start: work, isLent: true } : undefined;
  if (worktree) saveWorktree({ ...worktree, unsaved });
  // A stored run's linked worktree may have the integration branch checked out, which would keep every task from landing.
  if (worktree && !unsaved && worktree.nested.length === 0 && pointerOf(worktree.path))
    await checkOut(ctx, worktree, work.commit);
  return { kind: 'captured', work, nested: worktree?.nested ?? [], leftOut: worktree?.leftOut };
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
      `Edits in ${worktree.path} were never submitted. See them: git diff ${short(start.commit)} ${short(commit)}`,
    );
  if (isLent) await keepBranches(ctx, worktree, key);
  worktree.unsaved = undefined;
  saveWorktree(worktree);
}
