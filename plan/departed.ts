import type { Plan, Task } from './plan.js';

/** Stands in for a task that has left the plan. Its leftover work still needs a subject, and its story a reader. */
export const departed = (id: string, plan: Plan): Task => ({
  id,
  title: id,
  needs: [],
  verify: [],
  supersedes: [],
  requires: [],
  forbids: [],
  requirements: {},
  lock: [],
  forbidPatterns: [],
  allowEmpty: false,
  allowTestChanges: false,
  attempts: 1,
  infraRetries: 0,
  timeout: plan.timeout,
  idle: plan.timeout,
});
