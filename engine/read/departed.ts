import { departed } from '../../plan/departed.js';
import type { Plan } from '../../plan/plan.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import type { View } from './model.js';

/** The plan with the tasks that this run has delivered, and that have since been taken out of it. */
export function withDeparted(plan: Plan, view: View): Plan {
  const ids = new Set(withOwnTasks(plan, view).tasks.map(({ id }) => id));
  const gone = [...view.tasks].flatMap(([id, { context }]) =>
    context.delivered && context.work && !ids.has(id) ? { ...departed(id, plan), repo: context.policy?.repo } : [],
  );
  return gone.length === 0 ? plan : { ...plan, tasks: [...gone, ...plan.tasks] };
}
