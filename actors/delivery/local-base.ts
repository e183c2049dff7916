import type { Base, Proposal, Survey, Surveyed } from '../../machines/delivery/context.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { present } from '../../machines/present.js';
import { branchOf } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { findCheckout } from '../git/checkouts.js';
import { startAt } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { bringAlong, isClean, isStillAtStart, type Move, requireClean } from './checkout.js';
import { besideOf, historyFor } from './history.js';
import { isRemoteLine, linesOf } from './lines.js';
import { conflictWith, measuredFrom, type Tip } from './merge.js';
import type { WithNotes } from './notes.js';
import { requireRewritesTaken } from './rewritten.js';
import { requireNothingForcedOff, requireOneLine, requirePushable } from './upstream.js';

// The effects of a delivery into the local base, which is what plain `finish` makes.

const refOf = (branch: string) => `refs/heads/${branch}`;
const hasMoved = async ({ git }: RepoContext, branch: string, { base }: Survey) =>
  (await startAt(git, refOf(branch)))?.commit !== base.commit;

/** The move that the base's checkout must make, if the base is checked out. Refuses a checkout that is not clean. */
async function moveOf(ctx: RepoContext, branch: string, from: Tip, to: Tip): Promise<Move | undefined> {
  const path = await findCheckout(ctx.git, refOf(branch));
  const move = path === undefined ? undefined : { path, branch, from: from.commit, to: to.commit };
  if (move) await requireClean(move);
  return move;
}

async function requireReady(ctx: RepoContext, base: Base, from: Tip, to: Tip): Promise<void> {
  await requirePushable(ctx, base, from, to);
  await moveOf(ctx, base.branch, from, to);
}

export async function survey(ctx: RepoContext, { branch, whole }: InputOf<'survey'>): Promise<Surveyed> {
  const base = await startAt(ctx.git, refOf(branch));
  if (base)
    return { kind: 'seen', survey: { baseName: branch, base, head: null, pull: null, merge: null, isAuto: false } };
  const remedy = whole?.base.remote
    ? `Make it: git branch ${branch} ${whole.base.remote}/${branch}    Or open a pull request: ashore finish --pr`
    : 'Name the branch to deliver to: ashore finish --into <branch>';
  throw new Refusal('environment', `There is no local branch ${branch}.`, remedy);
}

export async function propose(
  ctx: RepoContext,
  { branch, whole, commit, on: { base }, notes }: WithNotes<InputOf<'propose'>>,
): Promise<Proposal> {
  const tip = present(await startAt(ctx.git, commit));
  const { remote } = present(whole).base;
  const { lines } = await linesOf(ctx, { into: remote ? `${remote}/${branch}` : refOf(branch) });
  const upstream = lines.find(({ ref }) => isRemoteLine(ref));
  const dropped = await requireRewritesTaken(
    ctx,
    lines.filter((line) => line !== upstream),
    tip,
  );
  const beside = await besideOf(ctx, tip, upstream, dropped);
  const merged = await historyFor(ctx, {
    tip,
    onto: base,
    style: whole?.style,
    subject: `Merge ${branchOf(ctx.plan)} into ${branch}`,
    arrived: present(notes).arrived,
    unmarked: present(notes).unmarked,
    beside,
  });
  if (merged.conflicted.length > 0) return conflictWith(ctx, branch, merged.conflicted);
  if (merged.commit === base.commit) return { kind: 'contained' };
  if (upstream) await requireNothingForcedOff(ctx, branch, base, upstream);
  if (upstream && beside && whole?.style) await requireOneLine(ctx, branch, base, upstream, beside);
  // Before the checks, to save their time. `isCurrent` asks again after them.
  await requireReady(ctx, present(whole).base, base, merged);
  return { kind: 'built', work: measuredFrom(base, merged), isLanded: false };
}

export async function isCurrent(
  ctx: RepoContext,
  { branch, whole, on, checked }: InputOf<'publish'>,
): Promise<boolean> {
  if (await hasMoved(ctx, branch, on)) return false;
  await requireReady(ctx, present(whole).base, on.base, checked);
  return true;
}

export async function publish(
  ctx: RepoContext,
  { branch, on, checked, notes }: WithNotes<InputOf<'publish'>>,
): Promise<OutputOf<'publish'>> {
  const [from, to] = [on.base.commit, checked.commit];
  const note = present(notes).move;
  const move = await moveOf(ctx, branch, on.base, checked);
  if (move && !(await isStillAtStart(move))) return { kind: 'moved' };
  const path = move?.path ?? ctx.git.repository.root;
  await note.write({ path, branch, from, to, at: Date.now(), isCheckedOut: move !== undefined });
  try {
    if (move) await bringAlong(move);
    else await ctx.git.text(['update-ref', '-m', 'ashore finish', refOf(branch), to, from]);
  } catch (error) {
    // The note stays if git has stopped half-way, as on a full disk.
    if (!move || (await isClean(move))) await note.write(null);
    if (await hasMoved(ctx, branch, on)) return { kind: 'moved' };
    throw error instanceof Refusal
      ? error
      : new Refusal('environment', messageOf(error), 'Put that right. Then: ashore finish');
  }
  await note.write(null);
  return { kind: 'arrived', checkout: move?.path };
}
