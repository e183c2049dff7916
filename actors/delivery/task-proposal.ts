import type { Proposal, Survey } from '../../machines/delivery/context.js';
import { type InputOf, present } from '../../machines/effects.js';
import { findingOf } from '../../machines/finding.js';
import type { Ground } from '../../machines/round.js';
import type { Work } from '../../machines/values.js';
import { listed } from '../../plan/warnings.js';
import { merge } from '../git/branch/rebase.js';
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
} from '../git/commits.js';
import { mergeFrom } from '../git/merge-tree.js';
import { logOf } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { replay } from './history.js';
import { commitMerge, join, measuredFrom, type Tip } from './merge.js';
import { proposedRef } from './proposals.js';

// What a pull request that an engine sees through should hold next.

/** `earlier` are the commits of the tasks that landed before this one, and are not merged yet. */
export type TaskOrder = InputOf<'propose'> & { earlier?: string[] };

const asStart = ({ commit, tree }: Tip): Work => ({ commit, tree, base: commit, baseTree: tree });

function conflictIn(paths: string[], other: string, remedy: string, ground?: Ground): Proposal {
  const message = `its change conflicts with ${other} in ${listed(paths)}`;
  const trouble = ground && {
    ...ground,
    // A pull request's conflict lasts until its branch changes, however often the base moves.
    id: `conflict-${(ground.merges ? ground.on : present(ground.change)).commit}`,
    findings: paths
      .slice(0, 20)
      .map((file) => findingOf('conflict', ground.on.commit, { title: `${file} conflicts with ${other}`, file })),
  };
  return { kind: 'obstructed', message, remedy, trouble };
}

/** The commit that both sides' changes are measured from. Git does not know that a squashed or rebuilt parent had `footing`. */
async function ancestorFor(ctx: RepoContext, head: Tip, base: Tip, footing: string | undefined) {
  const isLost =
    footing && (await isOnBranch(ctx, footing, head.commit)) && !(await isOnBranch(ctx, footing, base.commit));
  return isLost ? footing : undefined;
}

/** Merges `theirs` into the pull request, or gives the ground for a round that does. */
async function take(
  ctx: RepoContext,
  { key, branch }: TaskOrder,
  ours: Tip,
  theirs: Tip & { name: string },
  from?: string,
) {
  const subject = `Merge ${theirs.name} into ${branch}`;
  const squashed = from && (await mergeFrom(ctx.git, from, ours.tree, theirs.tree));
  if (squashed && squashed.conflicted.length === 0)
    return { tip: await commitMerge(ctx, squashed.tree, [ours.commit, theirs.commit], `${subject}\n`) };
  const { conflicted, ...tip } = squashed || (await join(ctx, ours, theirs, subject));
  if ('commit' in tip && conflicted.length === 0) return { tip };

  const ancestor = present(await startAt(ctx.git, from ?? (await mergeBase(ctx.git, ours.commit, theirs.commit))));
  const change = await variantOf(ctx, key, ancestor, theirs.tree, []);
  const ground = { on: asStart(ours), change, merges: { name: theirs.name, commit: theirs.commit } };
  const remedy = `Merge the pull requests before it. Or merge ${theirs.name} into ${branch} and push that as ${branch}. Then: ashore run`;
  return { obstacle: conflictIn(conflicted, theirs.name, remedy, ground) };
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
    const remedy = `Merge the pull requests before it. Or cherry-pick ${landed.commit.slice(0, 10)} onto ${baseName} and push that as ${branch}. Then: ashore run`;
    const ground = conflicted.some((path) => theirs.has(path)) ? undefined : { on: base, change };
    return conflictIn(conflicted, baseName, remedy, ground);
  }
  const made = change.base === base.commit ? change : await commitTree(ctx, key, tree, base);
  const placing = { footing: parent && base.commit, mayRely: earlier.length > 0 };
  const isLanded = made.tree === landed.tree && base.tree === landed.baseTree;
  return { kind: 'built', work: measuredFrom(base, made), isLanded, placing };
}

/** The remote's branch, with the latest answer, and with the base if it needs that. Whatever people pushed stays. */
async function proposeNext(ctx: RepoContext, order: TaskOrder, head: Tip, landed: Work | undefined): Promise<Proposal> {
  const { key, answer, footing, isShared, on } = order;
  const { base, baseName, parent, isAuto, isBehind } = on;
  const answered = answer
    ? await take(ctx, order, head, { ...answer, name: 'the answer to its feedback' })
    : { tip: head };
  if (answered.obstacle) return answered.obstacle;
  // A merge that nothing calls for would only restart the forge's checks.
  if (answer && !isAuto && !isBehind)
    return { kind: 'built', work: measuredFrom(base, answered.tip), isLanded: false, placing: { footing } };

  const hasBase = await isAncestor(ctx.git, base.commit, answered.tip.commit);
  const from = hasBase ? undefined : await ancestorFor(ctx, answered.tip, base, footing);
  const theirs = { ...base, name: baseName };
  let merged = await take(ctx, order, answered.tip, theirs, from);
  // The conflict may have been resolved already, in a merge of an earlier commit of the new base.
  if (
    merged.obstacle &&
    from &&
    !(await isAncestor(ctx.git, await mergeBase(ctx.git, answered.tip.commit, base.commit), from))
  )
    merged = await take(ctx, order, answered.tip, theirs);
  if (merged.obstacle) return merged.obstacle;
  const isRestacked = footing !== undefined && footing !== base.commit && !isShared;
  const made = isRestacked ? await rebuilt(ctx, key, merged.tip, footing, base) : merged.tip;
  const replaces = isRestacked && !(await isAncestor(ctx.git, head.commit, made.commit)) ? head.commit : undefined;
  const isLanded = made.tree === landed?.tree && base.tree === landed.baseTree;
  return {
    kind: 'built',
    work: measuredFrom(base, made),
    isLanded,
    placing: { footing: parent && base.commit, replaces },
  };
}

async function isContained(ctx: RepoContext, landed: Work, { base }: Survey): Promise<boolean> {
  const alone = await merge(ctx, landed, base);
  return alone.conflicted.length === 0 && alone.tree === base.tree;
}

export async function proposeTask(ctx: RepoContext, order: TaskOrder): Promise<Proposal> {
  const { branch, commit, on, ofRun } = order;
  const [landed, head] = await Promise.all([workAt(ctx.git, commit), on.head && startAt(ctx.git, on.head)]);
  if (!landed) throw new Error(`the commit ${commit} is gone from the repository`);
  if (ofRun && !head) return { kind: 'obstructed', message: `${branch} was deleted`, remedy: 'ashore finish --pr' };
  if (!ofRun && (await isContained(ctx, landed, on))) {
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
