import { mkdirSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { short } from '../../machines/short.js';
import type { Git } from '../git/git.js';
import { asIgnorePattern } from '../globs.js';
import type { RepoContext } from '../repo-context.js';
import { noteSpellings } from './commit/letter-case.js';
import { pin, refsToLend } from './git/borrowed.js';
import { writeJobsGit } from './git/jobs-git.js';
import { readSettings, usersSettings } from './git/settings.js';
import { gitlinksIn, obtain, submodulesOf, withSubmodules } from './git/submodules.js';
import { optionsOf, ownIndex, type Tree, treeOf } from './git/tree.js';
import { pointerOf, type Worktree } from './record.js';
import { dropRecords } from './register.js';

/** Removes the lock of a git that was killed. */
export function unlockIndex(tree: Tree): void {
  mkdirSync(tree.own, { recursive: true });
  rmSync(`${ownIndex(tree)}.lock`, { force: true });
}

async function writeFiles(git: Git, tree: Tree, commit: string): Promise<void> {
  unlockIndex(tree);
  await git.text(['read-tree', '--reset', '-u', commit], optionsOf(tree));
}

async function checkOutSubmodules(git: Git, tree: Tree, revision: string, keeps: boolean): Promise<void> {
  const submodules = await submodulesOf(git, tree);
  const commits = submodules.length > 0 ? await gitlinksIn(git, tree, revision) : new Map<string, string>();
  for (const submodule of submodules) {
    const commit = commits.get(submodule.place);
    if (commit === undefined) continue;
    if (!(await obtain(git, submodule, commit)))
      throw new Error(`the commit ${short(commit)} of the submodule ${submodule.place} cannot be fetched`);
    await writeFiles(git, submodule, commit);
    const [refs, settings] = [await refsToLend(git, submodule.gitDir), await readSettings(git, submodule.gitDir)];
    writeJobsGit(submodule, { commit, refs, settings, keeps });
    await checkOutSubmodules(git, submodule, commit, keeps);
  }
}

/** With `isFresh`, nothing that earlier jobs did in the workspace's git stays, such as a stash or a hook. */
export async function checkOut(ctx: RepoContext, worktree: Worktree, commit: string, isFresh = false): Promise<void> {
  const { git } = ctx;
  const tree = treeOf(ctx, worktree);
  const lending = refsToLend(git, tree.gitDir).then((refs) => pin(ctx, commit, refs).then(() => refs));
  // Wait for both, so that no git is still writing files when an error is reported.
  const writing = writeFiles(git, tree, commit);
  await Promise.allSettled([lending, writing]);
  const [refs, settings] = await Promise.all([lending, usersSettings(git), writing]);
  if (pointerOf(tree.path)) dropRecords(ctx, tree.path);
  // Work in a nested repository may lie in this one's git folder, as a submodule's does.
  const keeps = !isFresh || worktree.nested.length > 0;
  writeJobsGit(tree, { commit, refs, settings, keeps });
  await noteSpellings(ctx, worktree);
  if (worktree.nested.length === 0) await checkOutSubmodules(git, tree, commit, keeps);
}

export async function removeUntracked(ctx: RepoContext, worktree: Worktree, except: string[]): Promise<void> {
  for (const tree of await withSubmodules(ctx.git, treeOf(ctx, worktree))) {
    const spared = except
      .map((path) => relative(tree.path, join(worktree.path, path)))
      .filter((path) => path !== '' && !path.startsWith('../'));
    await ctx.git.text(
      ['clean', '-ffdxq', ...spared.flatMap((path) => ['-e', asIgnorePattern(path)])],
      optionsOf(tree),
    );
  }
}
