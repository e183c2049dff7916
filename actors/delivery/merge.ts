import type { Obstructed } from '../../machines/delivery/context.js';
import { repairBySync } from '../../machines/delivery/obstacles.js';
import { runName } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { isAncestor, keepCommit, writeCommit } from '../git/commits.js';
import { mergeCommits } from '../git/merge-tree.js';
import { mergeMessage } from '../hooks/subjects.js';
import type { RepoContext } from '../repo-context.js';

export type Tip = Pick<Work, 'commit' | 'tree'>;

/** Puts a commit that belongs to no task under a ref. */
export async function keep(ctx: RepoContext, tree: string, commit: string, parents: string[]): Promise<Tip> {
  await keepCommit(ctx, `${runName}/0.merge-${commit}`, commit, parents);
  return { tree, commit };
}

/** Makes a merge commit under a ref, without hooks. */
export const commitMerge = async (ctx: RepoContext, tree: string, parents: string[], message: string) =>
  keep(ctx, tree, await writeCommit(ctx, tree, parents, mergeMessage(ctx, message)), parents);

/** Returns a commit with both in its history: one of the two if possible, else a merge. On a conflict, `ours`. */
export async function join(
  ctx: RepoContext,
  ours: Tip,
  theirs: Tip,
  subject: string,
): Promise<Tip & { conflicted: string[] }> {
  const unchanged = ({ commit, tree }: Tip, conflicted: string[] = []) => ({ commit, tree, conflicted });
  if (await isAncestor(ctx.git, theirs.commit, ours.commit)) return unchanged(ours);
  if (await isAncestor(ctx.git, ours.commit, theirs.commit)) return unchanged(theirs);
  const { tree, conflicted } = await mergeCommits(ctx.git, ours.commit, theirs.commit);
  if (conflicted.length > 0) return unchanged(ours, conflicted);
  return unchanged(await commitMerge(ctx, tree, [ours.commit, theirs.commit], `${subject}\n`));
}

export const measuredFrom = (base: Tip, { commit, tree }: Tip): Work => ({
  commit,
  tree,
  base: base.commit,
  baseTree: base.tree,
});

/** A commit as the start of work that has yet to be done. */
export const asStart = (tip: Tip) => measuredFrom(tip, tip);

/** `other` is the branch that the integration branch conflicts with. */
export function conflictWith(
  { plan }: RepoContext,
  other: string,
  conflicts: string[],
  remedy = repairBySync,
): Obstructed {
  const message = `${branchOf(plan)} conflicts with ${other} in ${listed(conflicts)}`;
  return { kind: 'obstructed', outcome: 'conflict', conflicts, message, remedy };
}
