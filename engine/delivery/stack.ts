import type { DeliveryContext } from '../../machines/delivery/context.js';
import { allDependentsOf, dependentsOf, withNeeds } from '../../plan/graph.js';
import type { Uses } from '../runtime/runtime.js';

/** A task beneath another in a stack. It has no `branch` until its pull request is open. */
export interface Parent {
  task: string;
  branch?: string;
}

/** Where each pull request stands under `deliver: stack`. It follows from the plan and the snapshots. */
export class Stacks {
  constructor(
    private readonly uses: Uses<'config' | 'machines'>,
    private readonly deliveryOf: (task: string) => DeliveryContext | undefined,
  ) {}

  /** The nearest needs whose pull requests are not merged, and the base's commits that have those which are. */
  #beneath(task: string): { parents: Parent[]; merges: string[] } {
    const { config, machines } = this.uses;
    const found: { parents: Parent[]; merges: string[] } = { parents: [], merges: [] };
    const needs = new Set(config.plan.deliver === 'stack' ? config.task(task)?.needs : []);
    for (const need of needs) {
      const [landed, delivery] = [machines.task.contextOf(need), this.deliveryOf(need)];
      const isHere = landed?.commit && config.repoOf(need) === config.repoOf(task);
      if (isHere && (delivery ? delivery.arrival : landed.delivered))
        found.merges.push(...[delivery?.arrival?.merge?.commit ?? []].flat());
      else if (isHere && delivery?.survey?.pull?.state !== 'merged')
        found.parents.push({ task: need, branch: delivery?.published ? delivery.branch : undefined });
      else for (const further of config.task(need)?.needs ?? []) needs.add(further);
    }
    return found;
  }

  /** A pull request can be based on only one of these. */
  parentsOf(task: string): Parent[] {
    const [{ config }, { parents }] = [this.uses, this.#beneath(task)];
    if (parents.length < 2) return parents;
    const further = withNeeds(config.plan.tasks, ...parents.flatMap((each) => config.task(each.task)?.needs ?? []));
    return parents.filter((parent) => !further.has(parent.task));
  }

  /** The task, and all that is beneath it. The lowest comes last. */
  downFrom(task: string): string[] {
    const stack = new Set([task]);
    for (const each of stack) for (const parent of this.parentsOf(each)) stack.add(parent.task);
    return [...stack];
  }

  /** The merges of needs that the task's stack must have. The lowest pull request takes them for all above it. */
  mergesFor(task: string): string[] {
    const { config } = this.uses;
    if (config.plan.deliver !== 'stack') return [];
    const above = this.parentsOf(task).length > 0 ? [task] : allDependentsOf(dependentsOf(config.plan.tasks), task);
    return above.flatMap((each) => (this.deliveryOf(each)?.arrival === null ? this.#beneath(each).merges : []));
  }
}
