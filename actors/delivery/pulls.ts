import type { PullRequest, Whole } from '../../machines/delivery/context.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { messageOf } from '../../plan/refusal.js';
import type { Description, MergeMethod } from '../forge/forge.js';
import { Outage } from '../forge/outage.js';
import { isAncestor, startAt, updateRefs, workAt } from '../git/commits.js';
import { isCleanlyAt, mergeCommits } from '../git/merge-tree.js';
import type { RepoContext } from '../repo-context.js';
import { atRemote } from './at-remote.js';
import { squashBodyOf, trailersBetween } from './history.js';
import type { WithNotes } from './notes.js';
import { proposedRef, proposeWhole } from './proposals.js';
import { hintOf, isAutomatic, isStacking } from './pull-survey.js';
import { listBranches, push, type Remote } from './remote.js';
import { proposeTask, type TaskOrder } from './task-proposal.js';

// The effects of a delivery through a pull request: a task's own, or that of `finish --pr`.

export { survey } from './pull-survey.js';

/** The base's commit, and a stamp for each of ashore's open pull requests by its branch. It takes two requests. */
export const listPulls = (ctx: RepoContext, _: object) =>
  atRemote(ctx, {}, async (remote) => {
    const open = await remote.forge.listPulls();
    const base = (await listBranches(remote)).get(remote.base);
    return { kind: 'listed', base, stamps: new Map(open.map(({ branch, stamp }) => [branch, stamp])) } as const;
  });

export const propose = (ctx: RepoContext, input: WithNotes<TaskOrder>) =>
  input.whole ? proposeWhole(ctx, input) : proposeTask(ctx, input);

/** Whether nobody has pushed to the branch since it was looked at. */
export const isCurrent = async (ctx: RepoContext, { branch, whole, ofRun, on }: InputOf<'publish'>) =>
  (await atRemote(
    ctx,
    { whole, ofRun },
    async (remote) => ((await listBranches(remote, [branch])).get(branch) ?? null) === on.head,
  )) === true;

type Publication = WithNotes<InputOf<'publish'>> & { describe(): Promise<Description> };

async function publishWhole(remote: Remote, input: Publication, whole: Whole): Promise<OutputOf<'publish'>> {
  const { ctx } = remote;
  const { branch, checked, commit: tip, on, notes } = input;
  const note = { ...(whole.isContinued && notes?.pull.read()), base: remote.base, branch, after: whole.after ?? 0 };
  await updateRefs(ctx.git, [`update ${proposedRef(ctx, branch)} ${checked.commit}`]);
  await notes?.pull.write(note);
  try {
    // Only a branch that had a commit which the base has dropped is built anew.
    const isAnew = on.head && !(await isAncestor(ctx.git, on.head, checked.commit));
    await push(remote, checked.commit, branch, isAnew ? (on.head ?? undefined) : undefined);
  } catch (error) {
    if (await isCurrent(ctx, input)) throw error;
    return { kind: 'moved' };
  }
  const url = await describe(remote, input);
  // The forge's checks began with the first push of this commit.
  const at = (note.pushed?.tree === checked.tree && on.head === checked.commit && note.pushed.at) || Date.now();
  await notes?.pull.write({ ...note, url, pushed: { tip, tree: checked.tree, at } });
  return { kind: 'published', url, at };
}

async function describe({ ctx, forge }: Remote, input: Publication): Promise<string> {
  const trailers = await trailersBetween(ctx, input.checked.commit, input.on.base.commit);
  return forge.describePull(
    input.branch,
    { ...(await input.describe()), trailers },
    { ...hintOf(input), base: input.on.parent },
  );
}

async function publishTask(remote: Remote, input: Publication): Promise<OutputOf<'publish'>> {
  const { ctx, forge } = remote;
  const { branch, checked, on, replaces, ofRun } = input;
  // After a crash this is repeated on an old survey. A push would bring back a branch that the merge has deleted.
  const pull = await forge.findPull(branch, hintOf(input));
  if (pull && pull.state !== 'open') return { kind: 'moved' };
  const headNow = async () => (await listBranches(remote, [branch])).get(branch) ?? null;
  const head = await headNow();
  if (head !== checked.commit && head !== on.head) return { kind: 'moved' };
  try {
    if (head !== checked.commit) await push(remote, checked.commit, branch, replaces);
  } catch (error) {
    if ((await headNow()) === on.head) throw error;
    return { kind: 'moved' };
  }
  const target = on.parent ?? remote.base;
  if (pull && isStacking(ctx, input) && pull.base !== target) await forge.retargetPull(pull.number, target);
  return { kind: 'published', url: ofRun && pull ? pull.url : await describe(remote, input), at: Date.now() };
}

export const publish = (ctx: RepoContext, input: Publication) =>
  atRemote(ctx, input, (remote) =>
    input.whole ? publishWhole(remote, input, input.whole) : publishTask(remote, input),
  );

export const mergePull = (ctx: RepoContext, input: InputOf<'mergePull'>) =>
  atRemote(ctx, input, async (remote): Promise<OutputOf<'mergePull'>> => {
    const { branch, whole, commit, base } = input;
    const { forge } = remote;
    // After a crash this is repeated on an old survey. It may be merged by now, or the base may have moved.
    const [pull, now] = await Promise.all([forge.findPull(branch, hintOf(input)), listBranches(remote, [branch])]);
    const isAsSeen = pull?.state === 'open' && now.get(remote.base) === base && now.get(branch) === commit;
    if (!isAsSeen || !isAutomatic(ctx, input)) return { kind: 'moved' };
    if ((pull.base ?? remote.base) !== remote.base)
      return {
        kind: 'obstructed',
        message: `${pull.url} now goes into ${pull.base}, and was checked on ${remote.base}`,
        remedy: `Change its base back, or merge it yourself. Then: ashore ${whole ? 'finish --pr --auto-merge' : 'run'}`,
      };
    try {
      // A task is one commit. A whole run keeps its history.
      await forge.mergePull(pull, commit, {
        methods: [...new Set<MergeMethod>([whole ? (whole.style ?? 'merge') : 'squash', 'merge', 'rebase', 'squash'])],
        squashBody: await squashBodyOf(ctx, commit, base),
        whenReady: whole !== undefined,
      });
      return { kind: 'agreed' };
    } catch (error) {
      if (error instanceof Outage && !whole) throw error;
      const said = messageOf(error).split('\n')[0];
      if (whole)
        return {
          kind: 'obstructed',
          message: `${pull.url} is open, and ${forge.name} refused to merge it: ${said}`,
          remedy: 'Once it is merged: ashore finish',
        };
      const remedy = 'Give it what it lacks, such as a review, or merge it yourself. Then: ashore run';
      return { kind: 'obstructed', message: `${forge.name} refused to merge ${pull.url}: ${said}`, remedy };
    }
  });

/** Whether the merge took the branch as it is now. A forge that stops during a push may name an older commit as its head. */
async function isMergedAt({ git }: RepoContext, { head: named, mergeCommit }: PullRequest, head: string) {
  if (named === head) return true;
  const merge = mergeCommit && (await startAt(git, head)) && (await workAt(git, mergeCommit));
  return merge ? isCleanlyAt(await mergeCommits(git, merge.base, head), merge.tree) : false;
}

export async function retire(ctx: RepoContext, input: InputOf<'retire'>): Promise<OutputOf<'retire'>> {
  const { branch } = input;
  const tryOnce = () =>
    atRemote(ctx, input, async (remote) => {
      const { forge } = remote;
      const head = (await listBranches(remote, [branch])).get(branch);
      if (head === undefined) {
        // ashore's push made this ref. With a forge that deletes merged branches, one would stay for each task.
        await updateRefs(ctx.git, [`delete refs/remotes/${remote.pushTo}/${branch}`]).catch(() => {});
        return undefined;
      }
      const pull = await forge.findPull(branch, hintOf(input));
      // The base has got its work in another way.
      if (pull?.state === 'open') await forge.closePull(pull);
      if (pull?.state !== 'merged') return undefined;
      if (!(await isMergedAt(ctx, pull, head))) {
        ctx.warn(branch, `${branch} was pushed to after ${pull.url} was merged, so that branch is kept.`);
        return undefined;
      }
      // A forge closes the pull requests whose base is deleted.
      for (const { number, base } of await forge.listPulls())
        if (base === branch) await forge.retargetPull(number, remote.base);
      await push(remote, '', branch, head);
      return undefined;
    });
  // A forge that is shutting down refuses a push just as a rule would. Only a second try tells the two apart.
  const first = await tryOnce();
  const failure = first && !first.outage ? await tryOnce() : first;
  if (failure?.outage) return failure;
  if (failure) ctx.warn(branch, `${branch} is merged, and was not deleted: ${failure.message}`);
  return { kind: 'retired' };
}

export async function withdraw(ctx: RepoContext, input: InputOf<'withdraw'>): Promise<undefined> {
  const { branch } = input;
  const failure = await atRemote(ctx, input, async ({ forge }) => {
    const pull = await forge.findPull(branch, hintOf(input));
    return pull?.state === 'open' ? forge.closePull(pull) : undefined;
  });
  if (failure)
    ctx.warn(branch, `The pull request of ${branch}, whose task was taken back, may still be open: ${failure.message}`);
}
