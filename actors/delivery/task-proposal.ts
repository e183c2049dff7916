import type { Proposal, Survey } from '../../machines/delivery/context.js';
import type { InputOf } from '../../machines/effects.js';
import { findingOf } from '../../machines/finding.js';
import { present } from '../../machines/present.js';
import type { Ground } from '../../machines/round.js';
import { short } from '../../machines/short.js';
import type { Work } from '../../machines/values.js';
import { listed } from '../../plan/warnings.js';
import { merge, takeFrom } from '../git/branch/rebase.js';
import { isOnBranch } from '../git/branch/refs.js';
import {
  changedPaths,
  commitTree,
  isAncestor,
  mergeBase,
  startAt,
  updateRefs,
  variantOf,
  workAt,
  writeCommitAs,
} from '../git/commits.js';
import { isCleanlyAt, type Merged, mergeCommits, mergeFrom } from '../git/merge-tree.js';
import { logOf } from '../git/trailers.js';
import { matcher } from '../globs.js';
import type { RepoContext } from '../repo-context.js';
import { replay } from './history.js';
import { asStart, commitMerge, keep, measuredFrom, type Tip } from './merge.js';
import { proposedRef } from './proposals.js';

// What a pull request that an engine sees through should hold next.

/** `earlier` are the commits of the tasks that landed before this one, and are not merged yet. */
export type TaskOrder = InputOf<'propose'> & { earlier?: string[] };

const ownAnswer = 'the answer to its feedback';

function conflictIn(paths: string[], other: string, remedy: string, ground?: Ground): Proposal {
  const message = `its change conflicts with ${other} in ${listed(paths)}`;
  const trouble = ground && {
    ...ground,
    // A pull request's conflict lasts until its branch changes, however often the base moves.
    id: `conflict-${ground.merges ? ground.on.commit : present(ground.change).tree}`,
    findings: paths
      .slice(0, 20)
      .map((file) => findingOf('conflict', ground.on.commit, { title: `${file} conflicts with ${other}`, file })),
  };
  return { kind: 'obstructed', message, remedy, trouble };
}

/** A conflict in `generated` files alone needs no agent. The round then starts from the other side's, and makes them anew. */
async function groundFor(
  ctx: RepoContext,
  key: string,
  ground: Ground,
  { tree, conflicted }: Pick<Merged, 'tree' | 'conflicted'>,
) {
  if (!conflicted.every(matcher(Object.keys(ctx.plan.generated)))) return ground;
  const theirs = ground.merges?.commit ?? ground.on.commit;
  const work = await variantOf(ctx, `${key}.1`, ground.on, await takeFrom(ctx, tree, theirs, conflicted), []);
  return { ...ground, outdated: { work, paths: conflicted } };
}

type Taken = { tip: Tip; obstacle?: undefined } | { obstacle: Proposal };

/** Merges `theirs` into the pull request, or gives the ground for a round that does. `from` overrides git's merge base. */
async function take(
  ctx: RepoContext,
  { key, branch }: TaskOrder,
  ours: Tip,
  theirs: Tip & { name: string },
  from?: string,
): Promise<Taken> {
  const hasTheirs = await isAncestor(ctx.git, theirs.commit, ours.commit);
  if (!from && hasTheirs) return { tip: ours };
  if (!from && (await isAncestor(ctx.git, ours.commit, theirs.commit))) return { tip: theirs };
  const merged = await (from
    ? mergeFrom(ctx.git, from, ours.tree, theirs.tree)
    : mergeCommits(ctx.git, ours.commit, theirs.commit));
  if (hasTheirs && isCleanlyAt(merged, ours.tree)) return { tip: ours };
  if (merged.conflicted.length === 0)
    return {
      tip: await commitMerge(ctx, merged.tree, [ours.commit, theirs.commit], `Merge ${theirs.name} into ${branch}\n`),
    };

  const ancestor = present(await startAt(ctx.git, from ?? (await mergeBase(ctx.git, ours.commit, theirs.commit))));
  const change = await variantOf(ctx, key, ancestor, theirs.tree, []);
  const ground = { on: asStart(ours), change, merges: { name: theirs.name, commit: theirs.commit } };
  const remedy = `Merge ${theirs.name} into ${branch} and push that. Then: ashore run`;
  return { obstacle: conflictIn(merged.conflicted, theirs.name, remedy, await groundFor(ctx, key, ground, merged)) };
}

/** Puts an answer on the branch. If people have rewritten that meanwhile, a merge would bring back what they took out. */
async function withAnswer(
  ctx: RepoContext,
  order: TaskOrder,
  head: Tip,
  answer: NonNullable<TaskOrder['answer']>,
): Promise<Taken> {
  const { key, on } = order;
  const { over, commit, tree } = answer;
  if (!over || (await isAncestor(ctx.git, over, head.commit)))
    return take(ctx, order, head, { commit, tree, name: ownAnswer });
  const merged = await mergeFrom(ctx.git, over, head.tree, tree);
  if (merged.conflicted.length > 0) {
    const change = await variantOf(ctx, key, present(await startAt(ctx.git, over)), tree, []);
    return {
      obstacle: conflictIn(merged.conflicted, ownAnswer, 'Push a repair. Then: ashore run', {
        on: asStart(head),
        change,
      }),
    };
  }
  const shared = await mergeBase(ctx.git, commit, on.base.commit);
  const isKnown =
    !shared || (await isAncestor(ctx.git, shared, over)) || (await isAncestor(ctx.git, shared, head.commit));
  const parents = isKnown ? [head.commit] : [head.commit, shared];
  const [logged] = await logOf(ctx.git, [commit], ['--max-count=1']);
  return {
    tip: await keep(ctx, merged.tree, await writeCommitAs(ctx, merged.tree, parents, present(logged)), parents),
  };
}

/** The branch's own commits on top of its new base, or one commit if they do not lead to the same tree there. */
async function rebuilt(ctx: RepoContext, key: string, merged: Tip, footing: string, base: Work): Promise<Tip> {
  const own = await logOf(
    ctx.git,
    [merged.commit, `^${footing}`, `^${base.commit}`],
    ['--first-parent', '--no-merges'],
  );
  const { head, left } = await replay(ctx, own, base);
  return left.length === 0 && head.tree === merged.tree ? head : commitTree(ctx, key, merged.tree, base);
}

/** The first commit: the task's change alone on the base, as it landed or as a round has mended it. */
async function proposeFirst(ctx: RepoContext, order: TaskOrder, landed: Work): Promise<Proposal> {
  const { key, branch, answer, earlier = [] } = order;
  const { base, baseName, parent } = order.on;
  // A round that repairs a check builds on the proposal, and one that resolves a conflict on the base.
  const from = answer && (await mergeBase(ctx.git, answer.commit, base.commit));
  const mended = from && (await startAt(ctx.git, from));
  const change = answer && mended ? await commitTree(ctx, key, answer.tree, mended) : landed;
  const { tree, conflicted } = await merge(ctx, change, base);
  if (conflicted.length > 0) {
    const theirs = new Set([...(await changedPaths(ctx.git, earlier)).values()].flat());
    const remedy = `Merge the pull requests before it. Or cherry-pick ${short(landed.commit)} onto ${baseName} and push that as ${branch}. Then: ashore run`;
    const mayRely = conflicted.some((path) => theirs.has(path));
    const ground = mayRely ? undefined : await groundFor(ctx, key, { on: base, change }, { tree, conflicted });
    return conflictIn(conflicted, baseName, remedy, ground);
  }
  const made = change.base === base.commit ? change : await commitTree(ctx, key, tree, base);
  const placing = { footing: base.commit, stackedOn: parent, mayRely: earlier.length > 0 };
  const isLanded = made.tree === landed.tree && base.tree === landed.baseTree;
  return { kind: 'built', work: measuredFrom(base, made), isLanded, placing };
}

/** The remote's branch, with the latest answer, and with the base if it needs that. Whatever people pushed stays. */
async function proposeNext(ctx: RepoContext, order: TaskOrder, head: Tip, landed: Work | undefined): Promise<Proposal> {
  const { key, branch, answer, stackedOn, isShared, on } = order;
  const { base, baseName, parent, isAuto, isBehind, pull, footing = order.footing } = on;
  const answered = answer ? await withAnswer(ctx, order, head, answer) : { tip: head };
  if (answered.obstacle) return answered.obstacle;
  const { tip } = answered;
  // A merge that nothing calls for would only restart the forge's checks.
  if ((answer || head.commit === order.unconfirmed) && pull && !isAuto && !isBehind)
    return { kind: 'built', work: measuredFrom(base, tip), isLanded: false, placing: { footing, stackedOn } };

  // Git does not know that a squashed, rebuilt or rewritten base once had this commit.
  const isDropped =
    footing !== undefined &&
    (await isOnBranch(ctx, footing, head.commit)) &&
    !(await isOnBranch(ctx, footing, base.commit));
  const theirs = { ...base, name: baseName };
  const hasNewBase =
    isDropped && !(await isAncestor(ctx.git, await mergeBase(ctx.git, tip.commit, base.commit), footing));
  let merged = await take(ctx, order, tip, theirs, isDropped ? footing : undefined);
  // The conflict may have been resolved already, in a merge of the new base.
  if (merged.obstacle && hasNewBase) merged = await take(ctx, order, tip, theirs);
  if (merged.obstacle) return merged.obstacle;

  const isRestacked = footing !== undefined && footing !== base.commit && (isDropped || Boolean(parent ?? stackedOn));
  if (isDropped && isShared && !parent && !stackedOn)
    ctx.warn(
      branch,
      `${baseName} was rewritten, and ${branch} still has its old commits in its history. Squash ${pull?.url}.`,
    );
  const made = isRestacked && !isShared ? await rebuilt(ctx, key, merged.tip, footing, base) : merged.tip;
  const replaces = on.head && !(await isAncestor(ctx.git, on.head, made.commit)) ? on.head : undefined;
  const isLanded = made.tree === landed?.tree && base.tree === landed.baseTree;
  const placing = { footing: base.commit, stackedOn: parent, replaces };
  return { kind: 'built', work: measuredFrom(base, made), isLanded, placing };
}

/** An open pull request may hold more than the task's change. */
async function isContained(ctx: RepoContext, landed: Work, { base, head, pull }: Survey): Promise<boolean> {
  const merged = await (head && pull?.state === 'open'
    ? mergeCommits(ctx.git, base.commit, head)
    : merge(ctx, landed, base));
  return isCleanlyAt(merged, base.tree);
}

export async function proposeTask(ctx: RepoContext, order: TaskOrder): Promise<Proposal> {
  const { branch, commit, on, ofRun } = order;
  const last = on.head ?? order.lastHead;
  const [landed, head] = await Promise.all([workAt(ctx.git, commit), last && startAt(ctx.git, last)]);
  if (!landed) throw new Error(`the commit ${commit} is gone from the repository`);
  if (ofRun && !head) return { kind: 'obstructed', message: `${branch} was deleted`, remedy: 'ashore finish --pr' };
  if (!ofRun && !order.answer && (await isContained(ctx, landed, on))) {
    const message = `it adds nothing to ${on.baseName}, and so waits for that to be merged`;
    return on.parent ? { kind: 'obstructed', message, remedy: 'Merge that. Then: ashore run' } : { kind: 'contained' };
  }
  const proposal = head
    ? await proposeNext(ctx, order, head, ofRun ? undefined : landed)
    : await proposeFirst(ctx, order, landed);
  if (proposal.kind === 'built')
    await updateRefs(ctx.git, [`update ${proposedRef(ctx, branch)} ${proposal.work.commit}`]);
  return proposal;
}
