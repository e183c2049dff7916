import type { InputOf, Rebased } from '../../machines/effects.js';
import { findingOf } from '../../machines/finding.js';
import { present } from '../../machines/present.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { takeFrom } from '../git/branch/rebase.js';
import { readTip } from '../git/branch/refs.js';
import { changedPaths, isAncestor, startAt } from '../git/commits.js';
import type { Merged } from '../git/merge-tree.js';
import type { RepoContext } from '../repo-context.js';
import { commitMerge, measuredFrom } from './merge.js';
import { upstreamRef } from './remote.js';
import { type Arrived, findSharedWork, mergeShared, type SharedWork } from './shared-work.js';

/** A pull request's conflicts are resolved on its own branch. So the base is right about a file that has no undelivered work. */
async function settled(ctx: RepoContext, merged: Merged, { own }: SharedWork, base: Work) {
  if (merged.conflicted.length === 0 || merged.conflicted.includes('.')) return merged;
  const undelivered = own.flatMap(({ commit, elsewhere }) => (elsewhere ? [] : commit));
  const touched = new Set([...(await changedPaths(ctx.git, undelivered)).values()].flat());
  if (merged.conflicted.some((path) => touched.has(path))) return merged;
  return { tree: await takeFrom(ctx, merged.tree, base.commit, merged.conflicted), conflicted: [] };
}

/** A candidate that brings the base, as it was last fetched, into the integration branch. */
export async function absorb(
  ctx: RepoContext,
  { work, onto, arrived }: InputOf<'rebase'> & { arrived: Arrived[] },
): Promise<Rebased> {
  const tip = onto === null ? await readTip(ctx) : await startAt(ctx.git, onto);
  if (!tip) throw new Error(`the candidate ${onto} is gone from the repository`);
  // Another delivery may have fetched since this one did, and only the latest base has all that is delivered.
  const base = (await startAt(ctx.git, upstreamRef(ctx))) ?? present(work);
  if (await isAncestor(ctx.git, base.commit, tip.commit)) return { work: tip, conflicts: [], stale: [] };
  const shared = await findSharedWork(ctx, tip, base, { arrived });
  const { tree, conflicted } = await settled(ctx, await mergeShared(ctx, tip, base, shared, tip), shared, base);
  if (conflicted.length > 0) {
    const conflict = findingOf('conflict', base.commit, { title: `they conflict in ${listed(conflicted)}` });
    return { work: tip, conflicts: [conflict], stale: [] };
  }
  const message = `Merge the base into ${branchOf(ctx.plan)}\n\nAshore-Base: ${base.commit}`;
  const merged = await commitMerge(ctx, tree, [tip.commit, base.commit], message);
  return { work: measuredFrom(tip, merged), conflicts: [], stale: [] };
}
