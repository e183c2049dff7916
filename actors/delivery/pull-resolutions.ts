import { takeFrom } from '../git/branch/rebase.js';
import { changedPaths, mergeBase, startAt } from '../git/commits.js';
import { type Merged, mergeFrom } from '../git/merge-tree.js';
import type { RepoContext } from '../repo-context.js';
import type { Tip } from './merge.js';
import type { SharedWork } from './shared-work.js';

// A conflict between a task and the base shows twice: on the task's pull request, and on the integration branch. It is
// resolved on the pull request, and the branch takes the result.

/** A task's commit on the integration branch, and the last commit of its open pull request. */
export interface Proposed {
  commit: string;
  head: string;
  /** An agent will resolve its conflicts. */
  isAttended: boolean;
}

/** `isAwaited`: a pull request has one of the conflicts too, and will resolve it. */
type Resolved = Pick<Merged, 'tree' | 'conflicted'> & { isAwaited?: boolean };

/** Gives each file in conflict the content that it will have in the base once the open pull requests are merged. */
export async function resolvedByPulls(
  ctx: RepoContext,
  merged: Merged,
  { own }: SharedWork,
  { tip, base }: { tip: Tip; base: Tip },
  proposed: Proposed[],
): Promise<Resolved> {
  const { git } = ctx;
  if (merged.conflicted.length === 0 || merged.conflicted.includes('.')) return merged;
  const undelivered = own.flatMap(({ commit, elsewhere }) => (elsewhere ? [] : commit));
  // If the base has moved a file, the conflict is under the new name, and the task's commit has the old one.
  const removals = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--diff-filter=D', tip.tree, merged.tree];
  const paths = new Set([...merged.conflicted, ...(await git.fields(removals))]);
  const changed = await changedPaths(git, undelivered);
  const hasConflict = ({ conflicted }: Merged) => conflicted.some((path) => path === '.' || paths.has(path));
  let { tree } = base;
  for (const commit of undelivered.filter((each) => changed.get(each)?.some((path) => paths.has(path)))) {
    const pull = proposed.find((each) => each.commit === commit);
    const head = pull && (await startAt(git, pull.head));
    const parting = head && (await mergeBase(git, head.commit, base.commit));
    if (!pull || !head || !parting) return merged;
    const alone = await mergeFrom(git, parting, base.tree, head.tree);
    if (hasConflict(alone)) return { ...merged, isAwaited: pull.isAttended };
    const together = tree === base.tree ? alone : await mergeFrom(git, parting, tree, head.tree);
    if (hasConflict(together)) return merged;
    tree = together.tree;
  }
  return { tree: await takeFrom(ctx, merged.tree, tree, merged.conflicted), conflicted: [] };
}
