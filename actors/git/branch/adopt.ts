import type { Work } from '../../../machines/values.js';
import { branchOf } from '../../../plan/plan.js';
import { Refusal } from '../../../plan/refusal.js';
import type { Site } from '../../repo-context.js';
import { findCheckout } from '../checkouts.js';
import { refsOf, resolveAll, startAt, updateRefs, workAt } from '../commits.js';
import { merge } from './rebase.js';
import { baseRef, branchRef, tipOf } from './refs.js';

export async function requireCommit(site: Site, revision: string): Promise<Work> {
  const found = /\s/.test(revision) ? undefined : await startAt(site.git, revision);
  if (!found)
    throw new Refusal('usage', `"${revision}" names no commit in this repository.`, 'Give a branch, a tag or a hash.');
  return found;
}

/** Points the integration branch at a commit that a person chose. What it leaves behind stays under a ref. */
export async function adoptCommit(site: Site, commit: string): Promise<void> {
  const tip = (await tipOf(site))?.commit;
  const path = tip !== commit && (await findCheckout(site.git, branchRef(site)));
  if (path) {
    throw new Refusal(
      'environment',
      `${branchOf(site.plan)} is checked out in ${path}, so it cannot be moved.`,
      `In ${path}: git switch --detach`,
    );
  }
  const known = await resolveAll(
    site.git,
    [...new Set([tip, site.anchor()])].flatMap((each) => (each ? `${each}^{commit}` : [])),
  );
  const left = known.flatMap((each) =>
    each && each !== commit ? `update ${refsOf(site.plan.name)}/before-${each.slice(0, 10)} ${each}` : [],
  );
  await updateRefs(site.git, [
    ...left,
    ...(tip === commit ? [] : [`update ${branchRef(site)} ${commit} ${tip ?? '0'.repeat(commit.length)}`]),
  ]);
}

export const setBase = (site: Site, commit: string) => updateRefs(site.git, [`update ${baseRef(site)} ${commit}`]);

export interface Landed {
  task: string;
  commit: string;
  /** Stands in for the commit, if git has pruned that. */
  work: Work | null;
}

/**
 * Whether the change of each of these commits, which are not in the tip's history, is in its content. One is absent
 * if it applies cleanly and changes something. It is then kept applied, since later ones may have built on it.
 */
export async function findChanges(site: Site, landed: Landed[], tip: Work) {
  const input = [...landed.map(({ commit }) => commit), `^${tip.commit}`, ''].join('\n');
  const listing = await site.git.text(['rev-list', '--ignore-missing', '--topo-order', '--reverse', '--stdin'], {
    input,
  });
  const rank = new Map(listing.split('\n').map((commit, index) => [commit, index]));
  const inOrder = landed.toSorted((a, b) => (rank.get(a.commit) ?? 0) - (rank.get(b.commit) ?? 0));

  const found = new Map<string, 'present' | 'absent' | 'unclear'>();
  let { tree } = tip;
  for (const { task, commit, work: spare } of inOrder) {
    const work = (await workAt(site.git, commit)) ?? (spare && (await workAt(site.git, spare.commit)));
    const merged = work && (await merge(site, work, { ...tip, tree }));
    if (merged?.conflicted.length === 0) {
      found.set(task, merged.tree === tree ? 'present' : 'absent');
      tree = merged.tree;
    } else found.set(task, 'unclear');
  }
  // Changes that undo one another leave no trace in a squashed commit.
  if (tree === tip.tree) for (const [task, state] of found) if (state === 'absent') found.set(task, 'present');
  return found;
}
