import type { Plan } from './plan.js';

/** Keeps what is worked out from all of a plan's tasks, so that a task's cost does not grow with the plan. */
export function oncePerPlan<Value extends object>(derive: (plan: Plan) => Value): (plan: Plan) => Value {
  const known = new WeakMap<Plan, Value>();
  return (plan) => {
    const value = known.get(plan) ?? derive(plan);
    known.set(plan, value);
    return value;
  };
}
