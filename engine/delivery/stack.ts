import type { DeliveryContext } from '../../machines/delivery/context.js';
import { withNeeds } from '../../plan/graph.js';
import type { Uses } from '../runtime/runtime.js';

/** A task beneath another in a stack. It has no `branch` until its pull request is open. */
export interface Parent {
  task: string;
  branch?: string;
}

/** The nearest tasks that this one needs, and whose pull requests are not merged. It can be based on only one of them. */
export function parentsOf(
  { config, machines }: Uses<'config' | 'machines'>,
  deliveryOf: (task: string) => DeliveryContext | undefined,
  task: string,
): Parent[] {
  if (config.plan.deliver !== 'stack') return [];
  const parents = new Map<string, Parent>();
  const needs = new Set(config.task(task)?.needs);
  for (const need of needs) {
    const [landed, delivery] = [machines.task.contextOf(need), deliveryOf(need)];
    if (delivery ? delivery.arrival : landed?.delivered) continue;
    const isUnmerged = landed?.commit && delivery?.survey?.pull?.state !== 'merged';
    if (isUnmerged && config.repoOf(need) === config.repoOf(task))
      parents.set(need, { task: need, branch: delivery?.published ? delivery.branch : undefined });
    else for (const further of config.task(need)?.needs ?? []) needs.add(further);
  }
  if (parents.size < 2) return [...parents.values()];
  const beneath = withNeeds(config.plan.tasks, ...[...parents.keys()].flatMap((id) => config.task(id)?.needs ?? []));
  return [...parents.values()].filter((parent) => !beneath.has(parent.task));
}
