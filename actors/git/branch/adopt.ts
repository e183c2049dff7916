import { short } from '../../../machines/short.js';
import type { Work } from '../../../machines/values.js';
import { Refusal } from '../../../plan/refusal.js';
import type { RepoContext } from '../../repo-context.js';
import { refsOf, resolveAll, startAt, updateRefs, workAt } from '../commits.js';
import { merge } from './rebase.js';
import { baseRef, branchRef, requireNotCheckedOut, tipOf } from './refs.js';

export async function requireCommit(ctx: RepoContext, revision: string): Promise<Work> {
  const found = /\s/.test(revision) ? undefined : await startAt(ctx.git, revision);
  if (!found)
    throw new Refusal('usage', `"${revision}" names no commit in this repository.`, 'Give a branch, a tag or a hash.');
  return found;
}

/** Points the integration branch at a commit that a person chose. What it leaves behind stays under a ref. */
export async function adoptCommit(ctx: RepoContext, commit: string): Promise<void> {
  const tip = (await tipOf(ctx))?.commit;
  if (tip !== commit) await requireNotCheckedOut(ctx, 'moved');
  const tips = [...new Set([tip, ctx.expectedTip()])].flatMap((each) => (each ? `${each}^{commit}` : []));
  const known = await resolveAll(ctx.git, tips);
  const left = known.flatMap((each) =>
    each && each !== commit ? `update ${refsOf(ctx.plan.name)}/before-${short(each)} ${each}` : [],
  );
  await updateRefs(ctx.git, [
    ...left,
    ...(tip === commit ? [] : [`update ${branchRef(ctx)} ${commit} ${tip ?? '0'.repeat(commit.length)}`]),
  ]);
}

export const setBase = (ctx: RepoContext, commit: string) => updateRefs(ctx.git, [`update ${baseRef(ctx)} ${commit}`]);

export interface Landed {
  task: string;
  commit: string;
  /** Stands in for the commit, if git has pruned that. */
  work: Work | null;
}

/**
 * For commits that are not in the tip's history, says whether the tip has their changes. A change is absent if it
 * applies cleanly and alters the tree. It then stays applied, since later commits may have built on it.
 */
export async function findChanges(ctx: RepoContext, landed: Landed[], tip: Work) {
  const input = [...landed.map(({ commit }) => commit), `^${tip.commit}`, ''].join('\n');
  const listing = await ctx.git.text(['rev-list', '--ignore-missing', '--topo-order', '--reverse', '--stdin'], {
    input,
  });
  const rank = new Map(listing.split('\n').map((commit, index) => [commit, index]));
  const inOrder = landed.toSorted((a, b) => (rank.get(a.commit) ?? 0) - (rank.get(b.commit) ?? 0));

  const found = new Map<string, 'present' | 'absent' | 'unclear'>();
  let { tree } = tip;
  for (const { task, commit, work: spare } of inOrder) {
    const work = (await workAt(ctx.git, commit)) ?? (spare && (await workAt(ctx.git, spare.commit)));
    const merged = work && (await merge(ctx, work, { ...tip, tree }));
    if (merged?.conflicted.length === 0) {
      found.set(task, merged.tree === tree ? 'present' : 'absent');
      tree = merged.tree;
    } else found.set(task, 'unclear');
  }
  // Changes that undo one another leave no trace in a squashed commit.
  if (tree === tip.tree) for (const [task, state] of found) if (state === 'absent') found.set(task, 'present');
  return found;
}
