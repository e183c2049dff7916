import type { PullRequest, Survey, Surveyed } from '../../machines/delivery/context.js';
import type { InputOf } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import type { PullHint } from '../forge/forge.js';
import { isOnBranch } from '../git/branch/refs.js';
import { isAncestor, mergeBase, startAt } from '../git/commits.js';
import { mergeCommits } from '../git/merge-tree.js';
import type { RepoContext } from '../repo-context.js';
import { atRemote } from './at-remote.js';
import { readFeedback } from './feedback.js';
import { heldBy } from './histories.js';
import { arrivalOf, lastCommitOf, mergedParentOf } from './proposals.js';
import { baseNameOf, fetchBranch, listBranches, type Remote } from './remote.js';

// One look at a pull request, its branch and its base.

type OfBranch = InputOf<'withdraw'>;

/** What the engine adds to a look: the branch beneath it in a stack, the merges that the stack needs, and who answers feedback. */
export type Look = InputOf<'survey'> & Pick<Survey, 'parent' | 'answerer'> & { merges?: string[] };

export const isAutomatic = ({ plan }: RepoContext, { whole, ofRun }: OfBranch) =>
  whole ? whole.isAuto === true : plan.deliver === 'auto' && !ofRun;

export const isStacking = ({ plan }: RepoContext, { whole, ofRun }: OfBranch) =>
  plan.deliver === 'stack' && !whole && !ofRun;

export const hintOf = ({ whole, ofRun, number, after }: OfBranch): PullHint => ({
  after: (whole ?? ofRun)?.after ?? after,
  number,
});

/** Whether the commit lacks the merge of a task that its stack needs. */
async function lacksMerge(ctx: RepoContext, { merges = [] }: Look, { commit }: Work): Promise<boolean> {
  return !merges.every(await heldBy(ctx, commit, merges));
}

/**
 * Whether a stacked pull request can no longer reach the base: it was merged into its parent's branch after the parent's own
 * merge, or the forge closed it when that branch was deleted.
 */
async function isStranded(remote: Remote, look: Look, pull: PullRequest): Promise<boolean> {
  if (pull.state === 'open' || !isStacking(remote.ctx, look) || (pull.state === 'closed' && look.wasClosed))
    return false;
  const parent = await mergedParentOf(remote, pull);
  if (!parent || !pull.base) return false;
  if (!pull.mergeCommit) return !(await listBranches(remote, [pull.base])).has(pull.base);
  return !(await isOnBranch(remote.ctx, pull.mergeCommit, (await lastCommitOf(remote, parent)).commit));
}

/** The newest commit of what lies beneath that the branch has. People also bring those in, as by "update branch". */
async function footingOf(remote: Remote, look: Look, head: Work, base: Work): Promise<string | undefined> {
  const { ctx, forge } = remote;
  const former = look.stackedOn && look.stackedOn !== look.parent ? await forge.findPull(look.stackedOn) : null;
  const lines = [former?.state === 'merged' ? await lastCommitOf(remote, former) : [], base].flat();
  let footing = look.footing && (await isOnBranch(ctx, look.footing, head.commit)) ? look.footing : undefined;
  for (const { commit } of lines) {
    const shared = await mergeBase(ctx.git, head.commit, commit);
    if (shared && (!footing || (await isAncestor(ctx.git, footing, shared)))) footing = shared;
  }
  return footing;
}

/** What an open pull request needs: to take its base, or to be answered. */
async function examine(remote: Remote, look: Look, pull: PullRequest, head: Work, base: Work) {
  const { ctx } = remote;
  const { parent, stackedOn, answerer, ofRun } = look;
  const isAstray = isStacking(ctx, look) && (stackedOn !== parent || pull.base !== (parent ?? remote.base));
  // `finish --pr` deals with a rewritten base itself.
  const footing = ofRun ? undefined : await footingOf(remote, look, head, base);
  const isDropped = footing !== undefined && !(await isAncestor(ctx.git, footing, base.commit));
  const hasMoved = isAstray || isDropped || (parent ? footing !== base.commit : await lacksMerge(ctx, look, head));
  if (!answerer && !isAutomatic(ctx, look)) return { footing, isBehind: hasMoved };

  const { feedback, isStale } = await readFeedback(remote, pull.number, { head, base, answered: look.answered });
  const conflicts = async () => (await mergeCommits(ctx.git, head.commit, base.commit)).conflicted.length > 0;
  const parting = feedback.open.length > 0 ? await mergeBase(ctx.git, head.commit, base.commit) : '';
  const isBehind = hasMoved || isStale || (await conflicts());
  return { footing, feedback, isBehind, parting: parting ? await startAt(ctx.git, parting) : undefined };
}

export const survey = (ctx: RepoContext, look: Look) =>
  atRemote(ctx, look, async (remote): Promise<Surveyed> => {
    const { branch, whole, pushedAt, answerer } = look;
    const isAuto = isAutomatic(ctx, look);
    // The fetch comes second, so that it has any merge that the forge has reported.
    const latest = await remote.forge.findPull(branch, hintOf(look));
    const { base: real, head, beneath } = await fetchBranch(remote, branch, look.parent);
    const merge = await arrivalOf(remote, real, latest);
    const lost = latest && !merge && (await isStranded(remote, look, latest)) ? latest : undefined;
    const found = lost ? null : latest;

    const parent = found?.state === 'merged' ? undefined : look.parent;
    if (parent && !beneath)
      return { kind: 'obstructed', message: `${parent}, which it builds on, is gone`, remedy: 'ashore run' };
    if (parent && beneath && (await lacksMerge(ctx, look, beneath))) {
      const message = `it needs work that is merged, and that ${parent}, which it builds on, has yet to take`;
      return { kind: 'obstructed', message, remedy: 'ashore run' };
    }
    const [base, baseName] = parent && beneath ? [beneath, `${remote.name}/${parent}`] : [real, baseNameOf(remote)];
    const mayMerge = isAuto && found?.state === 'open' && (!whole || pushedAt !== undefined);
    const pull = mayMerge ? await remote.forge.withChecks(found, pushedAt ?? 0) : found;
    const needs = pull?.state === 'open' && head && !whole ? await examine(remote, look, pull, head, base) : {};
    const stranded = lost && { number: lost.number, commit: (await lastCommitOf(remote, lost)).commit };
    const seen = { baseName, base, head: head?.commit ?? null, pull, merge, isAuto };
    return { kind: 'seen', survey: { ...seen, forge: remote.forge.name, ...needs, parent, answerer, stranded } };
  });
