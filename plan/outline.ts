import { dependencyOrder } from './graph.js';
import { Reachability } from './parse/reachability.js';
import type { Plan } from './plan.js';
import { waveOf, withBarriers } from './waves.js';

/** A plan's dependency structure. A task in a wave depends on every task of the earlier waves. */
export interface Outline {
  /** Tasks by the length of the longest chain that leads to them. Those of one stage can run at once. */
  stages: string[][];
  /** A longest chain of tasks. No number of jobs makes a run shorter than this. */
  criticalPath: string[];
  reach: Reachability;
}

const isTask = (id: string) => waveOf(id) === undefined;

export function outlineOf({ tasks }: Pick<Plan, 'tasks'>): Outline {
  const nodes = withBarriers(tasks);
  const needsOf = new Map(nodes.map(({ id, needs }) => [id, needs]));
  const chains = new Map<string, { length: number; after?: string }>();
  const lengthTo = (id: string | undefined) => (id === undefined ? 0 : (chains.get(id)?.length ?? 0));
  for (const id of dependencyOrder(nodes)) {
    let after: string | undefined;
    for (const need of needsOf.get(id) ?? []) if (lengthTo(need) > lengthTo(after)) after = need;
    chains.set(id, { length: lengthTo(after) + Number(isTask(id)), after });
  }

  const stages: string[][] = [];
  for (const { id } of tasks) {
    stages[lengthTo(id) - 1] ??= [];
    stages[lengthTo(id) - 1]?.push(id);
  }
  const backwards: string[] = [];
  for (let id = stages.at(-1)?.[0]; id !== undefined; id = chains.get(id)?.after) backwards.push(id);
  return { stages, criticalPath: backwards.filter(isTask).reverse(), reach: new Reachability(nodes, isTask) };
}
