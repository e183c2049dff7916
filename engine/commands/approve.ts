import { is } from '../../machines/tags.js';
import type { Uses } from '../runtime/runtime.js';
import { refuse, wrongState } from './refusals.js';
import type { Of } from './schema.js';

export function approveOrReject({ machines }: Uses<'machines'>, { task, commit, ...event }: Of<'approve' | 'reject'>) {
  if (!is(machines.task.states.get(task), 'awaitsApproval'))
    throw wrongState(machines, task, 'is not waiting for approval');
  const waiting = machines.task.contextOf(task)?.work?.commit ?? '';
  if (commit !== undefined && !waiting.startsWith(commit))
    throw refuse(
      `What waits for ${task} is commit ${waiting.slice(0, 10)}, not ${commit}.`,
      `See it: ashore diff ${task}`,
    );
  machines.task.send(task, event);
  return [task];
}
