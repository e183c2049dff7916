import type { Base } from '../../actors/delivery/base.js';
import {
  type BegunMove,
  bringAlong,
  completeMove,
  isClean,
  isStillAtStart,
  type Move,
  requireClean,
} from '../../actors/delivery/checkout.js';
import { join, measuredFrom } from '../../actors/delivery/merge.js';
import { requireMergeable } from '../../actors/delivery/rewritten.js';
import { requirePushable } from '../../actors/delivery/upstream.js';
import { findCheckout } from '../../actors/git/checkouts.js';
import { startAt } from '../../actors/git/commits.js';
import { branchOf } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { recordIds } from '../format.js';
import { short } from '../report/text.js';
import { type Arrival, type Intent, noteOf, type RepoFinish } from './finishing.js';

const moveOf = (leg: RepoFinish) => noteOf<BegunMove>(leg, recordIds.move);

export const conflictOf = (
  { ctx, options }: RepoFinish,
  base: string,
  other: string,
  conflicts: string[],
): Arrival => ({
  base,
  outcome: 'conflict',
  conflicts,
  message: `${branchOf(ctx.plan)} conflicts with ${other} in ${listed(conflicts)}`,
  remedy: `${options.pr ? 'Fetch, merge' : 'Merge'} ${other} into ${branchOf(ctx.plan)}, switch back, and give this command again.`,
});

/** Completes what a killed `finish` left half done in the user's checkout. */
export async function completeEarlierMove(leg: RepoFinish): Promise<void> {
  const move = moveOf(leg).read();
  if (move && (await completeMove(move))) await moveOf(leg).write(null);
}

/** How the work would get into the local base. It changes nothing yet. */
export async function intoBase(leg: RepoFinish, { branch, remote }: Base): Promise<Arrival | Intent> {
  const { ctx, tip } = leg;
  const ref = `refs/heads/${branch}`;
  const base = await startAt(ctx.git, ref);
  if (!base) {
    const remedy = remote
      ? `Make it: git branch ${branch} ${remote}/${branch}    Or open a pull request: ashore finish --pr`
      : 'Name the branch to deliver to: ashore finish --into <branch>';
    throw new Refusal('environment', `There is no local branch ${branch}.`, remedy);
  }
  await requireMergeable(ctx, { branch, remote }, base, tip);
  const merged = await join(ctx, base, tip, `Merge ${branchOf(ctx.plan)} into ${branch}`);
  if (merged.conflicted.length > 0) return conflictOf(leg, branch, branch, merged.conflicted);
  // A squash by hand has left nothing to bring. Commits that only undo one another are still history worth having.
  if (merged.commit === base.commit || (merged.tree === base.tree && merged.commit !== tip.commit))
    return { base: branch, outcome: 'merged', message: `${branch} has the work already` };

  async function cleanCheckout(from: string): Promise<Move | undefined> {
    const path = await findCheckout(ctx.git, ref);
    const move = path === undefined ? undefined : { path, branch, from, to: merged.commit };
    if (move) await requireClean(move);
    return move;
  }
  const requireReady = async () => {
    await requirePushable(ctx, { branch, remote }, base, merged);
    await cleanCheckout(base.commit);
  };
  // Before the checks, to save their time, and again after them.
  await requireReady();
  const hasMoved = async () => (await startAt(ctx.git, ref))?.commit !== base.commit;

  return {
    base: branch,
    work: measuredFrom(base, merged),
    isCurrent: async () => !(await hasMoved()) && (await requireReady().then(() => true)),
    async make({ commit, tree, commands }) {
      const move = await cleanCheckout(base.commit);
      if (move && !(await isStillAtStart(move))) return undefined;
      await moveOf(leg).write({
        path: ctx.git.repository.root,
        branch,
        from: base.commit,
        to: commit,
        ...move,
        at: Date.now(),
        isCheckedOut: move !== undefined,
      });
      try {
        if (move) await bringAlong(move);
        else await ctx.git.text(['update-ref', '-m', 'ashore finish', ref, commit, base.commit]);
      } catch (error) {
        // The note stays if git has stopped half-way, as on a full disk.
        if (!move || (await isClean(move))) await moveOf(leg).write(null);
        if (await hasMoved()) return undefined;
        throw error instanceof Refusal
          ? error
          : new Refusal('environment', messageOf(error), 'Put that right. Then: ashore finish');
      }
      await moveOf(leg).write(null);
      const how = commit === tip.commit ? 'went forward to' : 'had moved, and now has the merge commit';
      const message = `${branch} ${how} ${short(commit)}${move ? `, and so ${commit === tip.commit ? 'did' : 'does'} its checkout in ${move.path}` : ''}`;
      return { base: branch, outcome: 'merged', message, checked: { commit, tree, commands } };
    },
  };
}
