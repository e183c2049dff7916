import { resolveBase, tipOf } from '../../actors/git/branch/refs.js';
import type { RepoContext } from '../../actors/repo-context.js';
import type { Work } from '../../machines/values.js';

/** The commit that the next task would start from: the run's tip if it has a branch, else its base. */
export async function nextStart(ctx: RepoContext): Promise<Work> {
  const base = await resolveBase(ctx);
  return (await tipOf(ctx)) ?? base;
}
