import { sources } from '../../machines/finding-sources.js';
import { is } from '../../machines/tags.js';
import type { Parts } from '../engine.js';
import { findingOfLateStep } from '../read/steps.js';
import { refuse, wrongState } from './refusals.js';
import type { Of } from './schema.js';

export function waive({ machines, lateSteps }: Parts<'machines' | 'lateSteps'>, { task, by, finding }: Of<'waive'>) {
  const steps = lateSteps.ofTask(task);
  const failed = steps && is(steps, 'blocked') && findingOfLateStep(steps.context);
  if (failed && failed.id !== finding)
    throw refuse(`${task} has no open finding "${finding}".`, `This can be waived: ${failed.id}`);
  if (failed && machines.steps.send(steps.context.name, { type: 'waive', by, finding })) return [task];
  if (machines.task.send(task, { type: 'waive', by, finding })) return [task];
  if (!is(machines.task.states.get(task), 'blocked', 'awaitsRuling'))
    throw wrongState(machines, task, "only a blocked task's findings can be waived");
  const open = machines.task.contextOf(task)?.findings ?? [];
  if (open.some(({ id }) => id === finding)) {
    const remedy = `Repair it: ashore retry ${task}. Or correct the plan, then: ashore retry ${task} --recheck`;
    throw refuse(`${finding} cannot be waived: what lands must have merged and passed its checks.`, remedy);
  }
  const waivable = open.filter(({ source }) => sources[source].waivable).map(({ id }) => id);
  const remedy =
    waivable.length > 0 ? `These can be waived: ${waivable.join(', ')}` : `See its findings: ashore why ${task}`;
  throw refuse(`${task} has no open finding "${finding}".`, remedy);
}
