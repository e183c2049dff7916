import { withUndelivered } from '../../actors/delivery/absorb.js';
import { commitMerge, type Tip } from '../../actors/delivery/merge.js';
import { mergeIn } from '../../actors/delivery/pulls.js';
import { fetchBranch, type Remote } from '../../actors/delivery/remote.js';
import { findPull } from '../../actors/forge/github/pulls.js';
import { isOnBranch } from '../../actors/git/branch/refs.js';
import type { PullRequest } from '../../machines/delivery/context.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import type { RepoFinish } from './finishing.js';

/** The fetched base, the commits that the tasks' own pull requests have taken there, and those still to be merged. */
export async function surveyTaskPulls({ engine, ctx }: RepoFinish, remote: Remote) {
  const tasks = new Set(ctx.plan.tasks.map(({ id }) => id));
  // One that a revert withdrew may have been merged just before.
  const unsettled = [...engine.machines.delivery.states.values()].filter(
    ({ path, context }) => path !== 'delivered' && tasks.has(ownerOf(context.name)),
  );
  const pulls: Array<PullRequest | null> = [];
  for (const { context } of unsettled) pulls.push(await findPull(remote, context.branch));
  const { base } = await fetchBranch(remote);
  const delivered = engine.deliveries.delivered();
  const unmerged: string[] = [];
  for (const [index, delivery] of unsettled.entries()) {
    const { name, landed, branch } = delivery.context;
    const pull = pulls[index] ?? null;
    if (await mergeIn(ctx, base, pull)) delivered.push(landed.commit);
    else if (!delivery.isDone && engine.deliveries.of(ownerOf(name)) === delivery) unmerged.push(pull?.url ?? branch);
  }
  return { base, delivered, unmerged };
}

/** The commits of the integration branch that merged pull requests have taken to the base, perhaps squashed. */
async function deliveredBy(leg: RepoFinish, remote: Remote, base: Work, head: string | undefined): Promise<string[]> {
  const { ctx } = leg;
  const byTasks = deliversEachTask(ctx.plan) ? (await surveyTaskPulls(leg, remote)).delivered : [];
  const byRun = head ? await ctx.git.text(['rev-list', head, `^${base.commit}`, '--']) : '';
  return [...byTasks, ...byRun.split('\n').filter(Boolean)];
}

/** The tip with a base that has some of it already. A plain merge would drop the revert of a commit that was squashed. */
export async function pastDelivered(
  leg: RepoFinish,
  remote: Remote,
  base: Work,
  mergedHead: string | undefined,
  subject: string,
) {
  const { ctx, tip } = leg;
  const delivered = await deliveredBy(leg, remote, base, mergedHead);
  if (delivered.length === 0 || (await isOnBranch(ctx, base.commit, tip.commit))) return { ...tip, conflicted: [] };
  const { tree, conflicted } = await withUndelivered(ctx, base, tip, delivered);
  const merged: Tip =
    conflicted.length > 0 ? tip : await commitMerge(ctx, tree, [tip.commit, base.commit], `${subject}\n`);
  return { ...merged, conflicted };
}
