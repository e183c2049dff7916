import { oncePerPlan } from './once-per-plan.js';
import type { Plan, Task } from './plan.js';

/** The run's own tasks, whose ids hold an `@`, do not make a plan of commands a plan for agents. */
const kindOf = oncePerPlan(({ tasks }) => ({
  hasAgentTask: tasks.some(({ id, run }) => run === undefined && !id.includes('@')),
}));

export const repeatsByDefault = (plan: Plan) => plan.repeat ?? !kindOf(plan).hasAgentTask;

/** Whether the task runs again in the run that follows `finish`. */
export const repeats = (plan: Plan, task: Task) => task.repeat ?? repeatsByDefault(plan);
