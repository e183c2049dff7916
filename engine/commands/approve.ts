import { is } from '../../machines/tags.js';
import type { Uses } from '../runtime/runtime.js';
import { wrongState } from './refusals.js';
import type { Of } from './schema.js';
import { requireSubject } from './subject.js';

export function approveOrReject(uses: Uses<'machines' | 'config'>, command: Of<'approve' | 'reject'>) {
  const { machines } = uses;
  const { task, commit, ...event } = command;
  if (!is(machines.task.states.get(task), 'awaitsApproval'))
    throw wrongState(machines, task, 'is not waiting for approval');
  requireSubject(uses, task, command);
  machines.task.send(task, event);
  return [task];
}
