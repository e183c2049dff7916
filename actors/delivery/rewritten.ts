import { nameOfLine } from '../../machines/delivery/line-name.js';
import { short } from '../../machines/short.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import type { RepoContext } from '../repo-context.js';
import { heldBy } from './histories.js';
import { noteRewrites, rewritesOf } from './joins.js';
import type { Line } from './lines.js';
import type { Tip } from './merge.js';

/**
 * The commits that the base has dropped and that the branch's history still has. Refuses until `sync` has taken each
 * rewrite, since nobody has checked the run's work without them.
 */
export async function requireRewritesTaken(ctx: RepoContext, lines: Line[], tip: Tip): Promise<string[]> {
  await noteRewrites(ctx, lines, tip);
  const rewrites = await rewritesOf(ctx);
  const inTip = await heldBy(
    ctx,
    tip.commit,
    rewrites.map(({ commit }) => commit),
  );
  const dropped = new Set<string>();
  for (const line of lines) {
    const inLine = await heldBy(
      ctx,
      line.commit,
      rewrites.flatMap(({ theirs, ours }) => [theirs, ours]),
    );
    for (const { commit, ours } of rewrites.filter(({ theirs, ours }) => inLine(theirs) && !inLine(ours))) {
      dropped.add(ours);
      if (inTip(commit)) continue;
      throw new Refusal(
        'state',
        `${nameOfLine(line.ref)} was rewritten, and no longer has ${short(ours)}, which ${branchOf(ctx.plan)} still has. Nothing was changed.`,
        'Take the new base, checked: ashore sync\nThen give this command again.',
      );
    }
  }
  return [...dropped];
}
