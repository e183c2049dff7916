import { keyOf, ownerOf } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from './scheduler.js';

const halt = { kind: 'outdated', by: 'the plan', why: 'it has changed or dropped the step' } as const;

/** Ends the step that a task waits for once the plan has changed or dropped it. The task then asks for what is due. */
export function haltOutdatedSteps({ machines }: Uses<'machines'>, scheduler: Scheduler): void {
  const changed = new Set<string>();
  machines.task.subscribe((name, state) => is(state, 'runsSteps') && changed.add(name));
  machines.steps.subscribe((name) => changed.add(ownerOf(name)));

  scheduler.rules.push(() => {
    const [task] = changed;
    if (task === undefined) return false;
    changed.delete(task);
    const own = machines.task.contextOf(task);
    const steps = own && machines.steps.states.get(keyOf(own));
    const step = steps?.context.due[0];
    if (!steps || !step || steps.context.halt || steps.context.landing) return true;
    const planned = own.policy?.steps?.find(({ id, at, job }) => id === step.id && at === step.at && job === step.job);
    // What the earlier agent has begun, or has said, is paid for.
    const hasOtherAgent = planned?.agent !== step.agent && !is(steps, 'runsJob', 'awaitsSignal');
    if (!planned || hasOtherAgent) machines.steps.send(steps.context.name, { type: 'halt', halt });
    return true;
  });
}
