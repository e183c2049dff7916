import type { Obstructed, Proposal, PullRequest, Survey, Surveyed } from '../../machines/delivery/context.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { withReadiness } from '../forge/github/checks.js';
import { closePull, type Description, describePull, findPull, mergePull } from '../forge/github/pulls.js';
import { merge } from '../git/branch/rebase.js';
import { isOnBranch } from '../git/branch/refs.js';
import { commitTree, refsOf, startAt, updateRefs, workAt } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf } from './base.js';
import { join, measuredFrom } from './merge.js';
import { baseNameOf, fetchBranch, listBranches, push, type Remote, remoteOf } from './remote.js';

// The effects of one task's pull request.

/** What would refuse a command only makes a delivery wait. */
async function atRemote<Result>(
  ctx: RepoContext,
  use: (remote: Remote) => Promise<Result>,
): Promise<Result | Obstructed> {
  try {
    return await use(await remoteOf(ctx, await baseOf(ctx)));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { kind: 'obstructed', message: error.message, remedy: `${error.remedy}    Then: ashore run` };
  }
}

/** The pull request's merge commit, if the base has it. */
export async function mergeIn(ctx: RepoContext, base: Work, pull: PullRequest | null): Promise<Survey['merge']> {
  const found = pull?.state === 'merged' && pull.mergeCommit ? await startAt(ctx.git, pull.mergeCommit) : undefined;
  return found && (await isOnBranch(ctx, found.commit, base.commit))
    ? { commit: found.commit, tree: found.tree }
    : null;
}

export const survey = (ctx: RepoContext, { branch, pushedAt = 0 }: InputOf<'survey'>): Promise<Surveyed> =>
  atRemote(ctx, async (remote) => {
    const isAuto = ctx.plan.deliver === 'auto';
    // In this order, so that the fetch has whatever merge the answer tells of.
    const found = await findPull(remote, branch);
    const { base, head } = await fetchBranch(remote, branch);
    const pull = isAuto && found?.state === 'open' ? await withReadiness(remote, found, pushedAt) : found;
    const merge = await mergeIn(ctx, base, pull);
    return {
      kind: 'seen',
      survey: { baseName: baseNameOf(remote), base, head: head?.commit ?? null, pull, merge, isAuto },
    } as const;
  });

/** The task's change alone on the base. Once the remote has the branch, it is that branch with the base merged in. */
export async function propose(ctx: RepoContext, { key, branch, commit, on }: InputOf<'propose'>): Promise<Proposal> {
  const { base, baseName } = on;
  const [landed, head] = await Promise.all([workAt(ctx.git, commit), on.head && startAt(ctx.git, on.head)]);
  if (!landed) throw new Error(`the commit ${commit} is gone from the repository`);
  const alone = await merge(ctx, landed, base);
  if (alone.conflicted.length === 0 && alone.tree === base.tree) return { kind: 'contained' };

  const joined = head && (await join(ctx, head, base, `Merge ${baseName} into ${branch}`));
  const { conflicted } = joined || alone;
  if (conflicted.length > 0) {
    const byHand = `${head ? `merge ${baseName} into ${branch}` : `cherry-pick ${commit.slice(0, 10)} onto ${baseName}`}`;
    return {
      kind: 'obstructed',
      message: `its change conflicts with ${baseName} in ${listed(conflicted)}`,
      remedy: `Merge the pull requests before it. Or ${byHand} and push that as ${branch}. Then: ashore run`,
    };
  }
  const made = joined || (landed.base === base.commit ? landed : await commitTree(ctx, key, alone.tree, base));
  await updateRefs(ctx.git, [`update ${refsOf(ctx.plan.name)}/proposed/${branch} ${made.commit}`]);
  const isLanded = made.tree === landed.tree && base.tree === landed.baseTree;
  return { kind: 'built', work: measuredFrom(base, made), isLanded };
}

export const publish = (
  ctx: RepoContext,
  { branch, checked, describe }: InputOf<'publish'> & { describe(): Promise<Description> },
): Promise<OutputOf<'publish'>> =>
  atRemote(ctx, async (remote) => {
    await push(remote, checked.commit, branch);
    const url = await describePull(remote, branch, await describe());
    return { kind: 'published', url, at: Date.now() } as const;
  });

export const askToMerge = (
  ctx: RepoContext,
  { branch, commit, base }: InputOf<'mergePull'>,
): Promise<OutputOf<'mergePull'>> =>
  atRemote(ctx, async (remote): Promise<OutputOf<'mergePull'>> => {
    // After a crash this is repeated on an old survey. It may be merged by now, or the base may have moved.
    const [pull, now] = await Promise.all([findPull(remote, branch), listBranches(remote, [branch])]);
    const isAsSeen = pull?.state === 'open' && now.get(remote.base) === base && now.get(branch) === commit;
    if (!isAsSeen || ctx.plan.deliver !== 'auto') return { kind: 'moved' };
    try {
      await mergePull(remote, pull.url, commit, { methods: ['squash', 'merge', 'rebase'] });
      return { kind: 'agreed' };
    } catch (error) {
      return {
        kind: 'obstructed',
        message: `GitHub refused to merge ${pull.url}: ${messageOf(error).split('\n')[0]}`,
        remedy: 'Give it what it lacks, such as a review, or merge it yourself. Then: ashore run',
      };
    }
  });

export async function withdraw(ctx: RepoContext, { branch }: InputOf<'withdraw'>): Promise<undefined> {
  const failure = await atRemote(ctx, async (remote) => {
    const pull = await findPull(remote, branch);
    if (pull?.state === 'open') await closePull(remote, pull.url);
    return undefined;
  });
  if (failure)
    ctx.warn(branch, `The pull request of ${branch}, whose task was taken back, may still be open: ${failure.message}`);
}
