import { afterReconcile } from '../../machines/task/rules/corrections.js';
import { newTask } from '../../machines/task/rules/new-task.js';
import { afterSettling, renewed } from '../../machines/task/rules/settling.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { type Books, settleTasks } from '../delivery/settle.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { ledgersOf } from '../past/ledger.js';
import type { View } from '../read/model.js';
import { settingsIn } from '../read/model.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { policyOf } from '../runtime/policy.js';

/** Shows the tasks as the next engine will store them, once it has asked git which are done. It writes nothing. */
export async function showDone(location: RunLocation, given: Plan, view: View): Promise<void> {
  const plan = withOwnTasks(given, view);
  const correct: Books['correct'] = (name, correction) => {
    const seen = view.tasks.get(name);
    const before = seen?.context ?? newTask(name);
    const context =
      correction.type === 'renew'
        ? renewed(before)
        : correction.type === 'settle'
          ? afterSettling(before, correction)
          : { ...before, ...afterReconcile(before, null) };
    const path = context.reason ? 'blocked' : context.commit ? 'landed' : 'pending';
    const since = { seq: seen?.seq ?? 0, at: seen?.at ?? 0, cause: correction };
    view.tasks.set(name, { kind: 'task', name, path, context, isDone: path === 'landed', ...since });
  };
  try {
    const contexts = await readOnlyContexts(location, plan);
    await settleTasks({
      isFresh: location.origin.isFresh === true,
      ledgers: () => ledgersOf(location),
      plan: () => plan,
      tasks: view.tasks,
      deliveries: () => view.deliveries.values(),
      policyOf: (task) => policyOf(task, plan, settingsIn(view)),
      findDone: async ({ repo, ...asked }) =>
        (await import('../../actors/delivery/done.js')).findDone(contexts.in(repo), asked),
      correct,
    });
  } catch (error) {
    // A run stays readable when one of its repositories has gone.
    if (!(error instanceof Refusal)) throw error;
  }
}
