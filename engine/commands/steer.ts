import { is } from '../../machines/tags.js';
import { sendToTask } from '../runtime/machine-registry.js';
import type { Uses } from '../runtime/runtime.js';
import { requireTask } from '../unknown-task.js';
import { pathOfOwner, refuse } from './refusals.js';
import type { Of } from './schema.js';

export async function steer({ machines, config }: Uses<'machines' | 'config'>, { task, by, text }: Of<'steer'>) {
  if (requireTask(config.plan, task).run !== undefined)
    throw refuse(`${task} runs a command, and has no agent to steer.`, 'Change its "run" in the plan.');
  if (sendToTask(machines, task, { type: 'steer', by, text })) {
    await machines.task.until(task, (state) => !is(state, 'stopsExecutor'));
    return [task];
  }
  const remedy = is(machines.task.states.get(task), 'finished')
    ? 'Add a task to the plan.'
    : `To have it done over: ashore cancel ${task}, then: ashore retry ${task} --note "<text>"`;
  throw refuse(`${task} is ${pathOfOwner(machines, task)}, so its agent has finished.`, remedy);
}
