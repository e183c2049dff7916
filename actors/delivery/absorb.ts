import type { InputOf, Rebased } from '../../machines/effects.js';
import { findingOf } from '../../machines/finding.js';
import { present } from '../../machines/present.js';
import { branchOf } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { readTip } from '../git/branch/refs.js';
import { isAncestor, startAt } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { commitMerge, measuredFrom } from './merge.js';
import { type Proposed, resolvedByPulls } from './pull-resolutions.js';
import { upstreamRef } from './remote.js';
import { type Arrived, findSharedWork, mergeShared } from './shared-work.js';

/** A candidate that brings the base, as it was last fetched, into the integration branch. */
export async function absorb(
  ctx: RepoContext,
  { work, onto, arrived, proposed }: InputOf<'rebase'> & { arrived: Arrived[]; proposed: Proposed[] },
): Promise<Rebased> {
  const tip = onto === null ? await readTip(ctx) : await startAt(ctx.git, onto);
  if (!tip) throw new Error(`the candidate ${onto} is gone from the repository`);
  // Another delivery may have fetched since this one did, and only the latest base has all that is delivered.
  const base = (await startAt(ctx.git, upstreamRef(ctx))) ?? present(work);
  if (await isAncestor(ctx.git, base.commit, tip.commit)) return { work: tip, conflicts: [], stale: [] };
  const shared = await findSharedWork(ctx, tip, base, { arrived });
  const plain = await mergeShared(ctx, tip, base, shared, tip);
  const { tree, conflicted } = await resolvedByPulls(ctx, plain, shared, { tip, base }, proposed);
  if (conflicted.length > 0) {
    const conflict = findingOf('conflict', base.commit, { title: `they conflict in ${listed(conflicted)}` });
    return { work: tip, conflicts: [conflict], stale: [] };
  }
  const message = `Merge the base into ${branchOf(ctx.plan)}\n\nAshore-Base: ${base.commit}`;
  const merged = await commitMerge(ctx, tree, [tip.commit, base.commit], message);
  return { work: measuredFrom(tip, merged), conflicts: [], stale: [] };
}
