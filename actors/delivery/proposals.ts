import type { Proposal, PullRequest, Survey } from '../../machines/delivery/context.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { type InputOf, present } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { listed } from '../../plan/warnings.js';
import { merge } from '../git/branch/rebase.js';
import { isOnBranch } from '../git/branch/refs.js';
import { commitTree, refsOf, startAt, updateRefs, workAt } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { withUndelivered } from './absorb.js';
import { commitMerge, conflictWith, join, measuredFrom } from './merge.js';
import type { FinishNotes, WithNotes } from './notes.js';
import { fetchBranch, type Remote, remoteOf } from './remote.js';
import { requireProposable } from './rewritten.js';

// What a pull request should hold.

export const proposedRef = ({ plan }: RepoContext, branch: string) => `${refsOf(plan.name)}/proposed/${branch}`;

/** The pull request's merge commit, if the base has it. */
export async function mergeIn(ctx: RepoContext, base: Work, pull: PullRequest | null): Promise<Survey['merge']> {
  const found = pull?.state === 'merged' && pull.mergeCommit ? await startAt(ctx.git, pull.mergeCommit) : undefined;
  return found && (await isOnBranch(ctx, found.commit, base.commit))
    ? { commit: found.commit, tree: found.tree }
    : null;
}

/** The task's change alone on the base. Once the remote has the branch, it is that branch with the base merged in. */
export async function proposeTask(
  ctx: RepoContext,
  { key, branch, commit, on }: InputOf<'propose'>,
): Promise<Proposal> {
  const { base, baseName } = on;
  const [landed, head] = await Promise.all([workAt(ctx.git, commit), on.head && startAt(ctx.git, on.head)]);
  if (!landed) throw new Error(`the commit ${commit} is gone from the repository`);
  const alone = await merge(ctx, landed, base);
  if (alone.conflicted.length === 0 && alone.tree === base.tree) return { kind: 'contained' };

  const joined = head && (await join(ctx, head, base, `Merge ${baseName} into ${branch}`));
  const { conflicted } = joined || alone;
  if (conflicted.length > 0) {
    const byHand = head ? `merge ${baseName} into ${branch}` : `cherry-pick ${commit.slice(0, 10)} onto ${baseName}`;
    return {
      kind: 'obstructed',
      message: `its change conflicts with ${baseName} in ${listed(conflicted)}`,
      remedy: `Merge the pull requests before it. Or ${byHand} and push that as ${branch}. Then: ashore run`,
    };
  }
  const made = joined || (landed.base === base.commit ? landed : await commitTree(ctx, key, alone.tree, base));
  await updateRefs(ctx.git, [`update ${proposedRef(ctx, branch)} ${made.commit}`]);
  const isLanded = made.tree === landed.tree && base.tree === landed.baseTree;
  return { kind: 'built', work: measuredFrom(base, made), isLanded };
}

/** The fetched base, the commits that tasks' own pull requests have taken there, and those still to be merged. */
export async function surveyTaskPulls(remote: Remote, notes: FinishNotes) {
  const pulls: Array<PullRequest | null> = [];
  for (const { branch } of notes.unsettled) pulls.push(await remote.forge.findPull(branch));
  const { base } = await fetchBranch(remote);
  const delivered = [...notes.delivered];
  const unmerged: string[] = [];
  for (const [index, { branch, commit, isAwaited }] of notes.unsettled.entries()) {
    if (await mergeIn(remote.ctx, base, pulls[index] ?? null)) delivered.push(commit);
    else if (isAwaited) unmerged.push(pulls[index]?.url ?? branch);
  }
  return { base, delivered, unmerged };
}

/** The whole integration branch, merged with the base and with whatever the pull request's branch has already. */
export async function proposeWhole(
  ctx: RepoContext,
  { branch, whole, commit, on, notes }: WithNotes<InputOf<'propose'>>,
): Promise<Proposal> {
  const { base, baseName } = on;
  const { isContinued, mergedHead, base: named } = present(whole);
  const [remote, tip] = [await remoteOf(ctx, named), present(await startAt(ctx.git, commit))];
  const subject = `Merge ${baseName} into ${branch}`;

  /** A plain merge with a base that has some of the work, squashed, would drop a later revert of that work. */
  async function pastDelivered() {
    const byTasks = deliversEachTask(ctx.plan) ? (await surveyTaskPulls(remote, present(notes))).delivered : [];
    const byRun = mergedHead ? await ctx.git.text(['rev-list', mergedHead, `^${base.commit}`, '--']) : '';
    const delivered = [...byTasks, ...byRun.split('\n').filter(Boolean)];
    if (delivered.length === 0 || (await isOnBranch(ctx, base.commit, commit))) return { ...tip, conflicted: [] };
    const { tree, conflicted } = await withUndelivered(ctx, base, tip, delivered);
    return {
      ...(conflicted.length > 0 ? tip : await commitMerge(ctx, tree, [commit, base.commit], `${subject}\n`)),
      conflicted,
    };
  }

  // A `finish` that was killed before its push has replaced the note of the merged pull request, and left this ref.
  const earlier = on.head ?? (isContinued && proposedRef(ctx, branch));
  const begun = earlier ? await startAt(ctx.git, earlier) : undefined;
  await requireProposable(remote, base, tip, branch, begun);
  const start = begun ? { ...begun, conflicted: [] } : await pastDelivered();
  if (start.conflicted.length > 0) return conflictWith(ctx, baseName, start.conflicted, true);
  const kept = await join(ctx, start, tip, `Merge the latest work into ${branch}`);
  if (kept.conflicted.length > 0) return conflictWith(ctx, `${remote.name}/${branch}`, kept.conflicted, true);
  const merged = await join(ctx, kept, base, subject);
  if (merged.conflicted.length > 0) return conflictWith(ctx, baseName, merged.conflicted, true);
  return merged.tree === base.tree
    ? { kind: 'contained' }
    : { kind: 'built', work: measuredFrom(base, merged), isLanded: false };
}
