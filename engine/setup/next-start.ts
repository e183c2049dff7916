import { resolveBase, tipOf } from '../../actors/git/branch/refs.js';
import type { Site } from '../../actors/repo-context.js';
import type { Work } from '../../machines/values.js';

/** The commit that the next task would start from: the run's tip if it has a branch, else its base. */
export async function nextStart(site: Site): Promise<Work> {
  const base = await resolveBase(site);
  return (await tipOf(site)) ?? base;
}
