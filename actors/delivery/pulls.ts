import type { Obstructed, Surveyed, Whole } from '../../machines/delivery/context.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { Description, MergeMethod } from '../forge/forge.js';
import { isAncestor, updateRefs } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf } from './base.js';
import { squashBodyOf, trailersBetween } from './history.js';
import type { WithNotes } from './notes.js';
import { mergeIn, proposedRef, proposeTask, proposeWhole } from './proposals.js';
import { baseNameOf, fetchBranch, listBranches, push, type Remote, remoteOf } from './remote.js';

// The effects of a delivery through a pull request: a task's own, or that of `finish --pr`.

/** A refusal ends a `finish`. It only makes a task's delivery wait. */
async function atRemote<Result>(
  ctx: RepoContext,
  whole: Whole | undefined,
  use: (remote: Remote) => Promise<Result>,
): Promise<Result | Obstructed> {
  try {
    return await use(await remoteOf(ctx, whole?.base ?? (await baseOf(ctx))));
  } catch (error) {
    if (whole || !(error instanceof Refusal)) throw error;
    return { kind: 'obstructed', message: error.message, remedy: `${error.remedy}    Then: ashore run` };
  }
}

const isAutomatic = ({ plan }: RepoContext, whole: Whole | undefined) =>
  whole ? whole.isAuto === true : plan.deliver === 'auto';

export const survey = (ctx: RepoContext, { branch, whole, pushedAt }: InputOf<'survey'>) =>
  atRemote(ctx, whole, async (remote): Promise<Surveyed> => {
    const isAuto = isAutomatic(ctx, whole);
    // The fetch comes second, so that it has any merge that the forge has reported.
    const found = await remote.forge.findPull(branch, whole);
    const { base, head } = await fetchBranch(remote, branch);
    const mayMerge = isAuto && found?.state === 'open' && (!whole || pushedAt !== undefined);
    const pull = mayMerge ? await remote.forge.withChecks(found, pushedAt ?? 0) : found;
    const merge = await mergeIn(ctx, base, pull);
    return {
      kind: 'seen',
      survey: { baseName: baseNameOf(remote), base, head: head?.commit ?? null, pull, merge, isAuto },
    };
  });

export const propose = (ctx: RepoContext, input: WithNotes<InputOf<'propose'>>) =>
  input.whole ? proposeWhole(ctx, input) : proposeTask(ctx, input);

/** Whether nobody has pushed to the branch since it was looked at. */
export const isCurrent = async (ctx: RepoContext, { branch, whole, on }: InputOf<'publish'>) =>
  (await atRemote(
    ctx,
    whole,
    async (remote) => ((await listBranches(remote, [branch])).get(branch) ?? null) === on.head,
  )) === true;

export const publish = (
  ctx: RepoContext,
  input: WithNotes<InputOf<'publish'>> & { describe(): Promise<Description> },
) =>
  atRemote(ctx, input.whole, async (remote): Promise<OutputOf<'publish'>> => {
    const { branch, whole, checked, commit: tip, on, notes } = input;
    const note = { ...(whole?.isContinued && notes?.pull.read()), base: remote.base, branch, after: whole?.after ?? 0 };
    if (whole) await updateRefs(ctx.git, [`update ${proposedRef(ctx, branch)} ${checked.commit}`]);
    await notes?.pull.write(note);
    try {
      // Only a branch that had a commit which the base has dropped is built anew.
      const isAnew = whole && on.head && !(await isAncestor(ctx.git, on.head, checked.commit));
      await push(remote, checked.commit, branch, isAnew ? (on.head ?? undefined) : undefined);
    } catch (error) {
      if (!whole || (await isCurrent(ctx, input))) throw error;
      return { kind: 'moved' };
    }
    const trailers = await trailersBetween(ctx, checked.commit, on.base.commit);
    const url = await remote.forge.describePull(branch, { ...(await input.describe()), trailers }, { after: whole?.after });
    // The forge's checks began with the first push of this commit. Only `finish` keeps a note of that.
    const at = (note.pushed?.tree === checked.tree && on.head === checked.commit && note.pushed.at) || Date.now();
    await notes?.pull.write({ ...note, url, pushed: { tip, tree: checked.tree, at } });
    return { kind: 'published', url, at };
  });

export const mergePull = (ctx: RepoContext, { branch, whole, commit, base }: InputOf<'mergePull'>) =>
  atRemote(ctx, whole, async (remote): Promise<OutputOf<'mergePull'>> => {
    // After a crash this is repeated on an old survey. It may be merged by now, or the base may have moved.
    const [pull, now] = await Promise.all([
      remote.forge.findPull(branch, whole),
      listBranches(remote, [branch]),
    ]);
    const isAsSeen = pull?.state === 'open' && now.get(remote.base) === base && now.get(branch) === commit;
    if (!isAsSeen || !isAutomatic(ctx, whole)) return { kind: 'moved' };
    try {
      // A task is one commit. A whole run keeps its history.
      await remote.forge.mergePull(pull, commit, {
        methods: [...new Set<MergeMethod>([whole ? (whole.style ?? 'merge') : 'squash', 'merge', 'rebase', 'squash'])],
        squashBody: await squashBodyOf(ctx, commit, base),
        whenReady: whole !== undefined,
      });
      return { kind: 'agreed' };
    } catch (error) {
      const said = messageOf(error).split('\n')[0];
      if (whole)
        return {
          kind: 'obstructed',
          message: `${pull.url} is open, and GitHub refused to merge it: ${said}`,
          remedy: 'Once it is merged: ashore finish',
        };
      const remedy = 'Give it what it lacks, such as a review, or merge it yourself. Then: ashore run';
      return { kind: 'obstructed', message: `GitHub refused to merge ${pull.url}: ${said}`, remedy };
    }
  });

export async function withdraw(ctx: RepoContext, { branch }: InputOf<'withdraw'>): Promise<undefined> {
  const failure = await atRemote(ctx, undefined, async ({ forge }) => {
    const pull = await forge.findPull(branch);
    return pull?.state === 'open' ? forge.closePull(pull) : undefined;
  });
  if (failure)
    ctx.warn(branch, `The pull request of ${branch}, whose task was taken back, may still be open: ${failure.message}`);
}
