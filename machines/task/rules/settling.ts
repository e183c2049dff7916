import type { TaskContext } from '../context.js';
import type { TaskEvent } from '../events.js';
import { startedOver } from './new-task.js';

// How a task's context follows what git shows of its delivery. `status` calls this, so the file imports no schema.

export const renewed = (context: TaskContext): TaskContext => ({
  ...startedOver(context, context.step + 1),
  renewedAt: context.step,
});

export function afterSettling(
  context: TaskContext,
  { commit, delivered, isByName, policy }: Extract<TaskEvent, { type: 'settle' }>,
): TaskContext {
  if (!policy) return { ...context, delivered };
  // An unfinished attempt of this run's stays under its refs, and is not what was done.
  const { renewedAt, notes } = context;
  return { ...startedOver(context, context.step), renewedAt, notes, policy, commit, delivered, isByName };
}
