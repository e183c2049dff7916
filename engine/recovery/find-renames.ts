import type { DeliveryContext } from '../../machines/delivery/context.js';
import { isDeliveryOf } from '../../machines/delivery/standing.js';
import type { TaskContext } from '../../machines/task/context.js';
import type { Plan } from '../../plan/plan.js';
import { pairUp } from '../../plan/renames.js';
import { jobDigest } from '../runtime/policy.js';

interface Stored {
  path: string;
  context: TaskContext;
}

/**
 * The stored tasks at rest whose ids the plan has changed, each with its context under the new id. Once a task's pull
 * request is merged, its prompt under another id is a new task.
 */
export function renamesOf<Task extends Stored>(
  plan: Plan,
  tasks: ReadonlyMap<string, Task>,
  deliveries: Iterable<{ context: DeliveryContext }>,
): Array<{ was: Task; context: TaskContext }> {
  const ids = new Set(plan.tasks.map(({ id }) => id));
  const isAtRest = ({ path, context }: Stored) => /^(landed|blocked|pending)$/.test(path) && !context.holds.workspace;
  const left = [...tasks.values()].filter((task) => !ids.has(task.context.name) && task.context.work && isAtRest(task));
  if (left.length === 0) return [];

  const arrived = [...deliveries].filter(({ context }) => context.arrival);
  const gone = left.filter((task) => !arrived.some(({ context }) => isDeliveryOf(task.context, context)));
  const fresh = plan.tasks.filter(
    ({ id }) => (tasks.get(id)?.path ?? 'pending') === 'pending' && !tasks.get(id)?.context.policy,
  );
  return pairUp(
    gone.map((task) => [`${task.context.policy?.job} ${task.context.policy?.repo}`, task]),
    fresh.map((task) => [`${jobDigest(task)} ${task.repo}`, task.id]),
  ).map(([was, name]) => {
    const step = Math.max(was.context.step, tasks.get(name)?.context.step ?? 0);
    return {
      was,
      context: { ...was.context, name, step, formerly: [...(was.context.formerly ?? []), was.context.name] },
    };
  });
}

export const noticeOfRename = ({ name, formerly, commit }: TaskContext) =>
  `${formerly?.at(-1)} was renamed to ${name}. It is the same task, and ${commit ? 'has landed' : 'keeps its work'}.`;
