import type { Base, PullRequest, Whole } from '../../machines/delivery/context.js';
import { nameOfLine } from '../../machines/delivery/line-name.js';
import { closedPull, notInBaseYet } from '../../machines/delivery/obstacles.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { howMerged, inRemoteBase, untouched } from '../../machines/finish/arrival.js';
import type { Arrival, FinishOptions, FinishPart } from '../../machines/finish/context.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { baseRef, isOnBranch, readTip } from '../git/branch/refs.js';
import { isAncestor, mergeBase, startAt } from '../git/commits.js';
import { preflight } from '../git/preflight.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf } from './base.js';
import { completeMove } from './checkout.js';
import { noteJoin } from './joins.js';
import { linesOf } from './lines.js';
import type { FinishNotes, PullNote } from './notes.js';
import { noteMergedPull, surveyTaskPulls } from './proposals.js';
import { baseNameOf, fetchBranch, type Remote, remoteOf, requireAccess } from './remote.js';
import { findSharedWork, mergeShared } from './shared-work.js';
import { continuedRef } from './start.js';

// Where `finish` finds one repository's work, given the pull requests that came before, and which way the rest goes.

const waitingAt = (remote: Remote, message: string, remedy: string, url?: string): Arrival => ({
  base: baseNameOf(remote),
  outcome: 'waiting',
  url,
  message,
  remedy,
});

/** The arrival that a merged pull request of the run amounts to. Returns undefined if the run has gone on since. */
async function afterMerge(remote: Remote, tip: Work, note: PullNote, pull: PullRequest): Promise<Arrival | undefined> {
  const { merge, hasTip } = (await noteMergedPull(remote, tip, note, pull)) ?? {};
  if (!merge) return waitingAt(remote, notInBaseYet(pull.url, baseNameOf(remote)), 'ashore finish', pull.url);
  if (!hasTip) return undefined;
  return inRemoteBase(baseNameOf(remote), remote.base, howMerged(pull.url, merge, note.pushed?.tree), pull.url);
}

/** What an earlier `finish --pr` has come to. Returns undefined if that leaves the work to be merged locally. */
async function afterEarlierPull(remote: Remote, tip: Work, note: PullNote): Promise<Arrival | undefined> {
  const pull = await remote.forge.findPull(note.branch, note);
  if (!pull || pull.state === 'closed') return undefined;
  const { url } = pull;
  if (pull.state === 'open')
    return waitingAt(
      remote,
      `${url} is not merged yet`,
      'Merge it, or close it to merge here. Then: ashore finish',
      url,
    );
  const arrival = await afterMerge(remote, tip, note, pull);
  if (arrival) return arrival;
  const local = await startAt(remote.ctx.git, `refs/heads/${remote.base}`);
  if (local && pull.mergeCommit && (await isAncestor(remote.ctx.git, pull.mergeCommit, local.commit))) return undefined;
  const remedy = `ashore finish --pr    Or to merge here, first pull ${remote.base}.`;
  return waitingAt(remote, `${url} was merged without the run's latest work`, remedy, url);
}

/** What the tasks' own pull requests have come to. Returns undefined if there is more to deliver, and `--pr` asks for that. */
async function afterTaskPulls(remote: Remote, tip: Work, notes: FinishNotes, { pr }: FinishOptions) {
  const { base, arrived, unmerged } = await surveyTaskPulls(remote, notes);
  if (unmerged.length > 0)
    return waitingAt(
      remote,
      `not merged yet: ${listed(unmerged)}`,
      'When they are: ashore finish    To follow them up: ashore run',
    );
  const { tree, conflicted } = await mergeShared(
    remote.ctx,
    tip,
    base,
    await findSharedWork(remote.ctx, tip, base, { arrived }),
    base,
  );
  if (tree === base.tree && conflicted.length === 0)
    return inRemoteBase(baseNameOf(remote), remote.base, ': every pull request is merged');
  const message = `${branchOf(remote.ctx.plan)} has changes that were in no task's pull request, such as a revert or a commit by hand`;
  return pr ? undefined : waitingAt(remote, message, 'ashore finish --pr');
}

/** The integration branch's own name, unless the remote has an earlier run's branch under that. */
async function chooseBranch(remote: Remote, tip: Work, isSecond: boolean) {
  const { ctx } = remote;
  const own = branchOf(ctx.plan);
  const { base, head } = await fetchBranch(remote, own);
  const isOurs = async (commit: string) => {
    const shared = await mergeBase(ctx.git, commit, tip.commit);
    const start = (await startAt(ctx.git, baseRef(ctx)))?.commit ?? tip.commit;
    const isOnlyOlder = !shared || (await isOnBranch(ctx, shared, start));
    const isContinued = shared !== '' && shared === (await startAt(ctx.git, continuedRef(ctx)))?.commit;
    return ctx.plan.branch !== undefined || isContinued || !isOnlyOlder || isOnBranch(ctx, commit, base.commit);
  };
  const isFree = !isSecond && (!head || (await isOurs(head.commit)));
  const branch = isFree ? own : `${own}-${tip.commit.slice(0, 8)}`;
  const earlier = await remote.forge.findPull(branch);
  return { branch, after: earlier && earlier.state !== 'open' ? earlier.number : 0 };
}

type Route = Omit<FinishPart, 'tip'>;

async function routeToPull(remote: Remote, tip: Work, earlier: PullNote | undefined, whole: Whole): Promise<Route> {
  const { ctx, name, base } = remote;
  if (base === branchOf(ctx.plan)) {
    const message = `The work is on ${base} itself, so there is no branch to open a pull request for.`;
    throw new Refusal('usage', message, `Push it yourself: git push ${name} ${base}`);
  }
  await requireAccess(remote);

  const pull = earlier && (await remote.forge.findPull(earlier.branch, earlier));
  if (pull?.state === 'closed')
    return {
      arrival: {
        base: baseNameOf(remote),
        outcome: 'waiting',
        url: pull.url,
        ...closedPull(pull.url, remote.forge.name),
      },
    };
  const merged = pull?.state === 'merged' ? pull : undefined;
  const arrival = earlier && merged && (await afterMerge(remote, tip, earlier, merged));
  if (arrival) return { arrival };
  const isContinued = earlier !== undefined && !merged;
  const { branch, after } = isContinued ? earlier : await chooseBranch(remote, tip, earlier !== undefined);
  return {
    arrival: untouched(baseNameOf(remote)),
    delivery: { branch, whole: { ...whole, after, isContinued } },
  };
}

async function routeFrom(ctx: RepoContext, tip: Work, notes: FinishNotes, options: FinishOptions): Promise<Route> {
  const base = await baseOf(ctx, options.into);
  const earlier = notes.pull.read();
  const pullBase: Base = { ...base, branch: earlier?.base ?? base.branch };
  const style = options.squash ? 'squash' : options.rebase ? 'rebase' : undefined;
  const [{ repo }, remote] = [ctx.plan, () => remoteOf(ctx, pullBase)];
  const arrival = earlier
    ? !options.pr && (await afterEarlierPull(await remote(), tip, earlier))
    : deliversEachTask(ctx.plan) && (await afterTaskPulls(await remote(), tip, notes, options));
  if (arrival) return { arrival };
  if (!options.pr)
    return {
      arrival: untouched(base.branch),
      delivery: { branch: base.branch, whole: { repo, base, to: 'local', style } },
    };
  return routeToPull(await remote(), tip, earlier, {
    repo,
    base: pullBase,
    to: 'pull',
    style,
    isAuto: options.autoMerge ?? false,
  });
}

/** Returns undefined for a repository with nothing to deliver, such as a home repository that only holds the plan. */
export async function route(
  ctx: RepoContext,
  { options, notes, made }: { options: FinishOptions; notes: FinishNotes; made: FinishPart | undefined },
): Promise<FinishPart | undefined> {
  const [tip, start] = await Promise.all([readTip(ctx), startAt(ctx.git, baseRef(ctx))]);
  if (ctx.plan.tasks.length === 0 && tip.commit === start?.commit) return undefined;
  await preflight(ctx, false);
  if (made?.tip === tip.commit) return made;
  const move = notes.move.read();
  if (move && (await completeMove(move))) await notes.move.write(null);
  const { arrival, delivery } = await routeFrom(ctx, tip, notes, options);
  return { tip: tip.commit, arrival: { repo: ctx.plan.repo, ...arrival }, delivery };
}

/** Records that the line of this name has all of the tip's work, in whatever form. */
export async function noteArrival(ctx: RepoContext, { tip, base, into }: { tip: string; base: string; into?: string }) {
  const line = (await linesOf(ctx, { into })).lines.find(({ ref }) => nameOfLine(ref) === base);
  if (line) await noteJoin(ctx, 'delivery', line, tip);
}

/** Finds out whether the pull request of `finish --pr` has been merged since. */
export async function followPull(ctx: RepoContext, { note }: { note: PullNote }): Promise<void> {
  const remote = await remoteOf(ctx, { ...(await baseOf(ctx)), branch: note.base });
  const pull = await remote.forge.findPull(note.branch, note);
  if (pull?.state === 'merged') await noteMergedPull(remote, await readTip(ctx), note, pull);
}
