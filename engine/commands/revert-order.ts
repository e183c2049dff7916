import { allDependentsOf, dependentsOf } from '../../plan/graph.js';
import type { Uses } from '../runtime/runtime.js';

export interface Landed {
  id: string;
  commit: string;
}

/** The tasks of each repository, the last to land first. */
async function latestFirst({ config, world }: Uses<'config' | 'world'>, landed: Landed[]): Promise<Landed[]> {
  const ordered: Landed[] = [];
  for (const repo of new Set(landed.map(({ id }) => config.repoOf(id)))) {
    const own = landed.filter(({ id }) => config.repoOf(id) === repo);
    const span = await world.spanOf(
      own.map(({ commit }) => commit),
      repo,
    );
    const history = span ? [...(await world.commitsNotIn(span.base, repo))] : [];
    const places = new Map(history.map((commit, index) => [commit, index]));
    ordered.push(...own.toSorted((a, b) => (places.get(a.commit) ?? 0) - (places.get(b.commit) ?? 0)));
  }
  return ordered;
}

/**
 * Each task comes after all that depend on it, in any repository. Apart from that the last to land comes first, since
 * it may have changed the same lines as an earlier task that it does not need.
 */
export async function inRevertOrder(uses: Uses<'config' | 'world'>, landed: Landed[]): Promise<Landed[]> {
  if (landed.length === 1) return landed;
  const dependents = dependentsOf(uses.config.plan.tasks);
  const left = new Map((await latestFirst(uses, landed)).map((task) => [task.id, task]));
  const order: Landed[] = [];
  const isFree = ({ id }: Landed) => !allDependentsOf(dependents, id).some((each) => left.has(each));
  for (let next = [...left.values()].find(isFree); next; next = [...left.values()].find(isFree)) {
    left.delete(next.id);
    order.push(next);
  }
  return order;
}
