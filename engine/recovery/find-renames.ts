import type { DeliveryContext } from '../../machines/delivery/context.js';
import { isDeliveryOf } from '../../machines/delivery/standing.js';
import { is, type Position, standingOf } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import { afterRename } from '../../machines/task/rules/rename.js';
import type { Plan } from '../../plan/plan.js';
import { pairUp } from '../../plan/renames.js';
import { jobDigest } from '../runtime/policy.js';

interface Stored extends Position {
  context: TaskContext;
}

/**
 * The stored tasks at rest whose ids the plan has changed, each with its context under the new id. Once a task is
 * delivered, its prompt under another id is a new task.
 */
export function renamesOf<Task extends Stored>(
  plan: Plan,
  tasks: ReadonlyMap<string, Task>,
  deliveries: Iterable<{ context: DeliveryContext }>,
): Array<{ was: Task; context: TaskContext }> {
  const ids = new Set(plan.tasks.map(({ id }) => id));
  const isAtRest = (task: Stored) =>
    is(task, 'landed', 'blocked', 'pending') && !task.context.holds.workspace && !task.context.delivered;
  const left = [...tasks.values()].filter((task) => !ids.has(task.context.name) && task.context.work && isAtRest(task));
  if (left.length === 0) return [];

  const arrived = [...deliveries].filter(({ context }) => context.arrival && !context.whole);
  const gone = left.filter((task) => !arrived.some(({ context }) => isDeliveryOf(task.context, context)));
  const fresh = plan.tasks.filter(
    ({ id }) => standingOf(tasks.get(id)) === 'pending' && !tasks.get(id)?.context.policy,
  );
  return pairUp(
    gone.map((task) => [`${task.context.policy?.job} ${task.context.policy?.repo}`, task]),
    fresh.map((task) => [`${jobDigest(task)} ${task.repo}`, task.id]),
  ).map(([was, name]) => ({
    was,
    context: afterRename({ name, step: tasks.get(name)?.context.step ?? 0 }, was.context),
  }));
}

export const noticeOfRename = ({ name, formerly, commit }: TaskContext) =>
  `${formerly?.at(-1)} was renamed to ${name}. It is the same task, and ${commit ? 'has landed' : 'keeps its work'}.`;
