import { withUndelivered } from '../../actors/delivery/absorb.js';
import type { Base } from '../../actors/delivery/base.js';
import { join, measuredFrom } from '../../actors/delivery/merge.js';
import { mergeIn } from '../../actors/delivery/pulls.js';
import { baseNameOf, fetchBranch, listBranches, push, type Remote, remoteOf } from '../../actors/delivery/remote.js';
import { requireProposable } from '../../actors/delivery/rewritten.js';
import { describePull, findPull, requireGitHub } from '../../actors/forge/github/pulls.js';
import { baseRef, isOnBranch } from '../../actors/git/branch/refs.js';
import { refsOf, startAt, updateRefs } from '../../actors/git/commits.js';
import type { PullRequest } from '../../machines/delivery/context.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { recordIds } from '../format.js';
import type { PullNote } from '../read/delivery.js';
import type { Report } from '../read/report-schema.js';
import { runDescription } from '../report/pull-request.js';
import { short } from '../report/text.js';
import { conflictOf } from './finish-base.js';
import { pastDelivered, surveyTaskPulls } from './finish-delivered.js';
import { autoMerge } from './finish-merge.js';
import { type Arrival, type Intent, noteOf, type RepoFinish } from './finishing.js';

const pullNoteOf = (leg: RepoFinish) => noteOf<PullNote>(leg, recordIds.pull);

const arrivedIn = (remote: Remote, how: string, url?: string): Arrival => ({
  base: baseNameOf(remote),
  outcome: 'merged',
  url,
  message: `${baseNameOf(remote)} has the work${how}`,
  remedy: `To have it in your ${remote.base} too: git pull`,
});

/** Where a pull request that is no longer open leaves the work. It gives nothing if the run has gone on since its merge. */
async function afterPull(
  leg: RepoFinish,
  remote: Remote,
  note: PullNote,
  pull: PullRequest,
): Promise<Arrival | undefined> {
  const { ctx, tip } = leg;
  const { url } = pull;
  const waiting = (message: string, remedy: string): Arrival => ({
    base: baseNameOf(remote),
    outcome: 'waiting',
    url,
    message,
    remedy,
  });
  if (pull.state === 'closed')
    return waiting(
      `${url} was closed without being merged`,
      `Reopen it: gh pr reopen ${url}    Or merge here: ashore finish`,
    );
  const merge = await mergeIn(ctx, (await fetchBranch(remote, note.branch)).base, pull);
  if (!merge)
    return waiting(`${url} is merged, but its merge commit is not in ${baseNameOf(remote)} yet`, 'ashore finish');
  // A head that is not here is one that others pushed, to a branch that was deleted with the merge.
  const head = await startAt(ctx.git, pull.head);
  if (!(head && (await isOnBranch(ctx, tip.commit, head.commit))) && note.pushed?.tip !== tip.commit) return undefined;
  const same =
    merge.tree === note.pushed?.tree ? 'the tree that was checked' : 'which is not the tree that was checked here';
  return arrivedIn(remote, `: ${url} was merged as ${short(merge.commit)}, ${same}`, url);
}

/** What an earlier `finish --pr` has come to. It gives nothing if that leaves the work to be merged here. */
export async function afterEarlierPull(leg: RepoFinish, base: Base): Promise<Arrival | undefined> {
  const note = pullNoteOf(leg).read();
  if (!note) return undefined;
  const remote = await remoteOf(leg.ctx, { ...base, branch: note.base });
  const pull = await findPull(remote, note.branch, note);
  if (!pull || pull.state === 'closed') return undefined;
  const waiting = { base: baseNameOf(remote), outcome: 'waiting', url: pull.url } as const;
  if (pull.state === 'open')
    return {
      ...waiting,
      message: `${pull.url} is not merged yet`,
      remedy: 'Merge it, or close it to merge here. Then: ashore finish',
    };
  const later = {
    ...waiting,
    message: `${pull.url} was merged without the run's latest work`,
    remedy: 'ashore finish --pr',
  };
  return (await afterPull(leg, remote, note, pull)) ?? later;
}

/** What the tasks' own pull requests have come to. It gives nothing if there is more to deliver, and `--pr` asks for that. */
export async function afterTaskPulls(leg: RepoFinish, to: Base): Promise<Arrival | undefined> {
  const { ctx, tip, options } = leg;
  if (!deliversEachTask(ctx.plan) || pullNoteOf(leg).read()) return undefined;
  const remote = await remoteOf(ctx, to);
  const { base, delivered, unmerged } = await surveyTaskPulls(leg, remote);
  const waiting = { base: baseNameOf(remote), outcome: 'waiting' } as const;
  if (unmerged.length > 0)
    return {
      ...waiting,
      message: `not merged yet: ${listed(unmerged)}`,
      remedy: 'When they are: ashore finish    To follow them up: ashore run',
    };
  const { tree, conflicted } = await withUndelivered(ctx, base, tip, delivered);
  if (tree === base.tree && conflicted.length === 0) return arrivedIn(remote, ': every pull request is merged');
  const message = `${branchOf(ctx.plan)} has changes that were in no task's pull request, such as a revert or a commit by hand`;
  return options.pr ? undefined : { ...waiting, message, remedy: 'ashore finish --pr' };
}

/** The integration branch's own name, unless the remote has an earlier run's branch under that. */
async function chooseBranch({ ctx, tip }: RepoFinish, remote: Remote, isSecond: boolean): Promise<PullNote> {
  const own = branchOf(ctx.plan);
  const { base, head } = await fetchBranch(remote, own);
  const isOurs = async (commit: string) => {
    const shared = await ctx.git.text(['merge-base', commit, tip.commit], { allow: [1] });
    const start = (await startAt(ctx.git, baseRef(ctx)))?.commit ?? tip.commit;
    const isOnlyOlder = !shared || (await isOnBranch(ctx, shared, start));
    return ctx.plan.branch !== undefined || !isOnlyOlder || isOnBranch(ctx, commit, base.commit);
  };
  const isFree = !isSecond && (!head || (await isOurs(head.commit)));
  const branch = isFree ? own : `${own}-${tip.commit.slice(0, 8)}`;
  const earlier = await findPull(remote, branch);
  return { base: remote.base, branch, after: earlier && earlier.state !== 'open' ? earlier.number : 0 };
}

/** How the work would get into a pull request. It pushes nothing yet. */
export async function intoPull(leg: RepoFinish, to: Base, report: Report): Promise<Arrival | Intent> {
  const { ctx, tip, options } = leg;
  const earlier = pullNoteOf(leg).read();
  const remote = await remoteOf(ctx, { ...to, branch: earlier?.base ?? to.branch });
  const baseName = baseNameOf(remote);
  if (remote.base === branchOf(ctx.plan))
    throw new Refusal(
      'usage',
      `The work is on ${remote.base} itself, so there is no branch to open a pull request for.`,
      `Push it yourself: git push ${remote.name} ${remote.base}`,
    );
  await requireGitHub(remote);

  const pull = earlier && (await findPull(remote, earlier.branch, earlier));
  const ending = earlier && pull && pull.state !== 'open' && (await afterPull(leg, remote, earlier, pull));
  if (ending) return ending;
  const note = earlier && pull?.state !== 'merged' ? earlier : await chooseBranch(leg, remote, earlier !== undefined);
  const { branch } = note;
  const { base, head } = await fetchBranch(remote, branch);

  const proposed = `${refsOf(ctx.plan.name)}/proposed/${branch}`;
  const subject = `Merge ${baseName} into ${branch}`;
  // A `finish` that was killed before its push has replaced the note of the merged pull request, and left this.
  const begun = head ?? (note === earlier ? await startAt(ctx.git, proposed) : undefined);
  await requireProposable(remote, base, tip, branch, begun);
  const mergedHead =
    pull?.state === 'merged' ? ((await startAt(ctx.git, pull.head))?.commit ?? earlier?.pushed?.tip) : undefined;
  const start = begun ? { ...begun, conflicted: [] } : await pastDelivered(leg, remote, base, mergedHead, subject);
  if (start.conflicted.length > 0) return conflictOf(leg, baseName, baseName, start.conflicted);
  const kept = await join(ctx, start, tip, `Merge the latest work into ${branch}`);
  if (kept.conflicted.length > 0) return conflictOf(leg, baseName, `${remote.name}/${branch}`, kept.conflicted);
  const merged = await join(ctx, kept, base, subject);
  if (merged.conflicted.length > 0) return conflictOf(leg, baseName, baseName, merged.conflicted);
  if (merged.tree === base.tree) return arrivedIn(remote, ' already', pull?.url);

  const isCurrent = async () => (await listBranches(remote, [branch])).get(branch) === head?.commit;
  return {
    base: baseName,
    work: measuredFrom(base, merged),
    isCurrent,
    async make({ commit, tree, commands }) {
      const checked = { commit, tree, commands };
      await updateRefs(ctx.git, [`update ${proposed} ${commit}`]);
      await pullNoteOf(leg).write(note);
      try {
        await push(remote, commit, branch);
      } catch (error) {
        if (await isCurrent()) throw error;
        return undefined;
      }
      const titles = ctx.plan.tasks.flatMap(({ id, title }) =>
        report.landed.some(({ task }) => task === id) ? title : [],
      );
      const url = await describePull(remote, branch, runDescription(report, titles, checked), note);
      const isSame = head?.commit === commit && note.pushed?.tree === tree;
      const at = (isSame && note.pushed?.at) || Date.now();
      const made = { ...note, url, pushed: { tip: tip.commit, tree, at } };
      await pullNoteOf(leg).write(made);

      const open = { base: baseName, outcome: 'open', url, checked } as const;
      const remedy = 'Once it is merged: ashore finish';
      if (!options.autoMerge)
        return { ...open, message: `${url} ${pull?.state === 'open' ? 'is up to date' : 'is open'}`, remedy };
      const obstacle = await autoMerge(leg, remote, made, commit);
      if (obstacle) return { ...open, outcome: 'waiting', ...obstacle };
      const now = await findPull(remote, branch, note);
      const arrival = now && now.state !== 'open' && (await afterPull(leg, remote, made, now));
      return arrival
        ? { ...arrival, checked }
        : { ...open, message: `${url} is open, and GitHub will merge it when its rules allow`, remedy };
    },
  };
}
