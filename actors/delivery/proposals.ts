import type { Proposal, PullRequest, Survey } from '../../machines/delivery/context.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import type { InputOf } from '../../machines/effects.js';
import { present } from '../../machines/present.js';
import { short } from '../../machines/short.js';
import type { Work } from '../../machines/values.js';
import { Refusal } from '../../plan/refusal.js';
import { shellWord } from '../../plan/shell.js';
import { isOnBranch } from '../git/branch/refs.js';
import { refsOf, startAt } from '../git/commits.js';
import { followUpTrailer, logOf } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { heldBy } from './histories.js';
import { besideOf, historyFor } from './history.js';
import { noteJoin } from './joins.js';
import { conflictWith, join, measuredFrom } from './merge.js';
import type { FinishNotes, PullNote, WithNotes } from './notes.js';
import { fetchBranch, fetchPull, type Remote, remoteOf } from './remote.js';
import { requireRewritesTaken } from './rewritten.js';
import { commonCommits, findSharedWork } from './shared-work.js';

// What the pull request of `finish --pr` should hold, and what a merged pull request has taken to the base.

export const proposedRef = ({ plan }: RepoContext, branch: string) => `${refsOf(plan.name)}/proposed/${branch}`;

/** The pull request's merge commit, if the base has it. */
async function mergeIn(ctx: RepoContext, base: Work, pull: PullRequest | null): Promise<Survey['merge']> {
  const found = pull?.state === 'merged' && pull.mergeCommit ? await startAt(ctx.git, pull.mergeCommit) : undefined;
  return found && (await isOnBranch(ctx, found.commit, base.commit))
    ? { commit: found.commit, tree: found.tree }
    : null;
}

/** The pull request of the stack's branch that this one goes into, if that has been merged. */
export async function mergedParentOf({ forge }: Remote, pull: PullRequest): Promise<PullRequest | undefined> {
  const parent = pull.base?.startsWith('ashore/') ? await forge.findPull(pull.base) : null;
  return parent?.state === 'merged' && parent.number !== pull.number ? parent : undefined;
}

/** The last commit of a pull request that has ended, whose branch may be gone. */
export async function lastCommitOf(remote: Remote, { number, head }: PullRequest): Promise<Work> {
  if (!(await startAt(remote.ctx.git, head))) await fetchPull(remote, number);
  return present(await startAt(remote.ctx.git, head));
}

/** Also follows a pull request of a stack that was merged into its parent's branch, and so reaches the base with that. */
export async function arrivalOf(remote: Remote, base: Work, pull: PullRequest | null): Promise<Survey['merge']> {
  const own = await mergeIn(remote.ctx, base, pull);
  if (own || !pull?.mergeCommit || pull.state !== 'merged') return own;
  const parent = await mergedParentOf(remote, pull);
  const isCarried =
    parent && (await isOnBranch(remote.ctx, pull.mergeCommit, (await lastCommitOf(remote, parent)).commit));
  return isCarried ? arrivalOf(remote, base, parent) : null;
}

/** The fetched base, the commits that tasks' own pull requests have taken there, and those still to be merged. */
export async function surveyTaskPulls(remote: Remote, notes: FinishNotes) {
  const pulls: Array<PullRequest | null> = [];
  for (const { branch, number } of notes.unsettled) pulls.push(await remote.forge.findPull(branch, { number }));
  const { base } = await fetchBranch(remote);
  const arrived = [...notes.arrived];
  const unmerged: string[] = [];
  for (const [index, { branch, commit, isAwaited }] of notes.unsettled.entries()) {
    const merge = await arrivalOf(remote, base, pulls[index] ?? null);
    if (merge) arrived.push({ commit, as: merge.commit });
    else if (isAwaited) unmerged.push(pulls[index]?.url ?? branch);
  }
  return { base, arrived, unmerged };
}

/** The pull request's branch, unless it has a dropped commit. One that only ashore has pushed to is then built anew. */
async function headToBuildOn(remote: Remote, branch: string, head: Work, dropped: string[], isOurs: boolean) {
  const lost = dropped.find(await heldBy(remote.ctx, head.commit, dropped));
  if (!lost) return head;
  if (isOurs) return undefined;
  throw new Refusal(
    'state',
    `${remote.pushTo}/${branch} has ${short(lost)}, which the base no longer has, and others have pushed to it. Nothing was pushed.`,
    `Save what they added, and take it off that branch: git push --force ${remote.pushTo} ${shellWord(`${short(lost)}:${branch}`)}\nThen give this command again.`,
  );
}

/** The whole integration branch, on top of the base and of whatever the pull request's branch has already. */
export async function proposeWhole(
  ctx: RepoContext,
  { branch, whole, commit, on, notes }: WithNotes<InputOf<'propose'>>,
): Promise<Proposal> {
  const { base, baseName } = on;
  const { isContinued, style, base: named } = present(whole);
  const [remote, tip] = [await remoteOf(ctx, named), present(await startAt(ctx.git, commit))];
  const local = await startAt(ctx.git, `refs/heads/${remote.base}`);
  const lines = [
    { ...base, ref: `refs/remotes/${baseName}` },
    ...(local ? [{ ...local, ref: `refs/heads/${remote.base}` }] : []),
  ];
  const dropped = await requireRewritesTaken(ctx, lines, tip);
  const { arrived } = deliversEachTask(ctx.plan) ? await surveyTaskPulls(remote, present(notes)) : present(notes);

  // A `finish` that was killed before its push has replaced the note of the merged pull request, and left this ref.
  const earlier = on.head ?? (isContinued && proposedRef(ctx, branch));
  const begun = earlier ? await startAt(ctx.git, earlier) : undefined;
  const pushed = on.head ? await logOf(ctx.git, [on.head, `^${base.commit}`, `^${commit}`]) : [];
  // An answer to feedback is only there, so building anew would lose it.
  const isOurs = pushed.every(
    ({ message }) =>
      message.includes(`\nAshore-Run: ${ctx.plan.name}\n`) && !message.includes(`\n${followUpTrailer}: `),
  );
  const head = begun && (await headToBuildOn(remote, branch, begun, dropped, isOurs));
  const subject = `Merge the latest work into ${branch}`;
  const { unmarked } = present(notes);
  const beside = head && (await besideOf(ctx, tip, base, []));
  const kept = await historyFor(ctx, { tip, onto: head ?? base, style, subject, arrived, unmarked, beside });
  if (kept.conflicted.length > 0) {
    const remedy = `Undo the conflicting change on ${remote.pushTo}/${branch}, or merge that pull request and then: ashore sync`;
    return head && !isOurs
      ? conflictWith(ctx, `${remote.pushTo}/${branch}`, kept.conflicted, remedy)
      : conflictWith(ctx, baseName, kept.conflicted);
  }
  const merged = await join(ctx, kept, base, `Merge ${baseName} into ${branch}`);
  if (merged.conflicted.length > 0) return conflictWith(ctx, baseName, merged.conflicted);
  return merged.tree === base.tree
    ? { kind: 'contained' }
    : { kind: 'built', work: measuredFrom(base, merged), isLanded: false };
}

/** Records which of the run's commits a merged pull request of `finish --pr` has taken to the base. */
export async function noteMergedPull(remote: Remote, tip: Work, note: PullNote, pull: PullRequest) {
  const { ctx } = remote;
  const merge = await mergeIn(ctx, (await fetchBranch(remote, note.branch)).base, pull);
  if (!merge) return undefined;
  // The head is missing here if others pushed it, to a branch that was deleted with the merge.
  const head = await startAt(ctx.git, pull.head);
  const held = head
    ? await commonCommits(ctx, tip, head, await findSharedWork(ctx, tip, head))
    : [note.pushed?.tip ?? []].flat();
  for (const commit of held) await noteJoin(ctx, 'delivery', merge, commit);
  return { merge, hasTip: held.includes(tip.commit) };
}
