import type { Plan } from './plan.js';
import { checksOver } from './unchecked.js';

export const tasksWithoutAgent = (plan: Plan) =>
  plan.tasks.filter((task) => task.run === undefined && task.agent === undefined).map(({ id }) => id);

/** At most ten ids, as a phrase. */
export function listed(ids: readonly string[]): string {
  return ids.slice(0, 10).join(', ') + (ids.length > 10 ? ` and ${ids.length - 10} more` : '');
}

/** Warnings about things that a plan allows but that are usually mistakes. */
export function warningsOf(plan: Plan): string[] {
  const unchecked = plan.tasks.filter((task) => checksOver(plan, task).length === 0);
  const agentless = tasksWithoutAgent(plan);
  return [
    ...(plan.tasks.length === 0 && !plan.source
      ? ['The plan has no tasks. Write some, or: ashore draft "<goal>"']
      : []),
    ...(plan.source ? ["The source's tasks come on top of these. See them: ashore doctor"] : []),
    ...(agentless.length > 0 ? [`No agent is named for ${listed(agentless)}. Set "agent" before you run it.`] : []),
    ...(unchecked.length > 0 ? [`Nothing checks ${listed(unchecked.map(({ id }) => id))}. Add a "verify".`] : []),
  ];
}
