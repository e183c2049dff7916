import { archivedBranch } from '../../actors/git/branch/archive.js';
import { resolveAll } from '../../actors/git/commits.js';
import { Git, type Repository } from '../../actors/git/git.js';
import { branchOf, type Plan } from '../../plan/plan.js';

/** The branch with an archived run's work. Archiving renames the integration branch only if the run made it. */
export async function branchOfArchive(repository: Repository, id: string, plan: Plan): Promise<string> {
  if (plan.branch === undefined) return archivedBranch(id);
  const [moved] = await resolveAll(new Git(repository), [`refs/heads/${archivedBranch(id)}`]);
  return moved ? archivedBranch(id) : branchOf(plan);
}
