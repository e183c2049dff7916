import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import type { Site } from '../site.js';
import { baseRef, branchRef, tipOf } from './branch.js';
import { findCheckout } from './checkouts.js';
import { refsOf, resolveAll, startAt, updateRefs, workAt } from './commits.js';
import { merge } from './rebase.js';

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

/** Whether a landed commit's change is provably not in the tip: it would apply cleanly there, and change something. */
export async function isAbsentFrom(site: Site, commit: string, tip: Work): Promise<boolean> {
  const work = await workAt(site.git, commit);
  const merged = work && (await merge(site, work, tip));
  return merged !== undefined && merged.conflicted.length === 0 && merged.tree !== tip.tree;
}
