import { is, isUnderWay } from '../../machines/tags.js';
import { allDependentsOf, dependentsOf } from '../../plan/graph.js';
import { listed } from '../../plan/warnings.js';
import { type MachineRegistry, sendToTask } from '../runtime/machine-registry.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { refuse, wrongState } from './refusals.js';
import type { Of } from './schema.js';

type Used = Uses<'config' | 'machines' | 'store'> & { scheduler: Scheduler };

export function isStopping({ task }: MachineRegistry, id: string): boolean {
  const state = task.states.get(id);
  return isUnderWay(state) && Boolean(state?.context.halt);
}

/** Waits for those of these tasks that are stopping. A task takes no second halt until it has stopped. */
export async function untilStopped(
  { machines, scheduler }: Uses<'machines'> & { scheduler: Scheduler },
  ids: string[],
) {
  const stopping = ids.filter((id) => isStopping(machines, id));
  if (stopping.length > 0) scheduler.resume((owner) => stopping.includes(owner));
  await Promise.all(stopping.map((id) => machines.task.until(id, () => !isStopping(machines, id))));
}

async function skipWithDependents(uses: Used, { task, by, why = '' }: Of<'skip'>): Promise<string[]> {
  const { config, machines, store } = uses;
  const stateOf = (id: string) => machines.task.states.get(id);
  const all = () => [task, ...allDependentsOf(dependentsOf(config.plan.tasks), task)];
  while (all().some((id) => isStopping(machines, id))) await untilStopped(uses, all());

  // Nothing is awaited between the halts, so they are stored in one batch, and no task that one releases can start.
  const open = all().filter((id) => !is(stateOf(id), 'finished', 'reverting'));
  if (open.length === 0 || is(stateOf(task), 'landed', 'reverting'))
    throw wrongState(machines, task, 'so it cannot be skipped');
  for (const id of open) sendToTask(machines, id, { type: 'halt', halt: { kind: 'skip', by, why } });
  await untilStopped(uses, open);

  const skipped = open.filter((id) => is(stateOf(id), 'skipped'));
  const late = open.filter((id) => is(stateOf(id), 'landed'));
  if (late.length === 0) return skipped;
  await store.flushed();
  throw refuse(
    `${listed(late)} landed before that could be stopped.${skipped.length > 0 ? ` Skipped: ${listed(skipped)}.` : ''}`,
    `Take it off the branch: ashore revert ${late[0]}`,
  );
}

export async function cancelOrSkip(uses: Used, command: Of<'cancel' | 'skip'>): Promise<string[]> {
  if (command.type === 'skip' && command.cascade) return skipWithDependents(uses, command);
  const { machines, store } = uses;
  const { type, task, by, why = '' } = command;
  // A task that is stopping already finishes doing so. The command then applies to the state that it has reached.
  if (isStopping(machines, task)) await untilStopped(uses, [task]);
  const isReverting = is(machines.task.states.get(task), 'reverting');
  if (!sendToTask(machines, task, { type: 'halt', halt: { kind: type, by, why } }))
    throw wrongState(machines, task, `so it cannot be ${type === 'skip' ? 'skipped' : 'cancelled'}`);
  if (is(await machines.task.until(task, () => !isStopping(machines, task)), 'landed') === isReverting) return [task];
  await store.flushed();
  if (isReverting)
    throw refuse(`${task} was reverted before that could be stopped.`, `Land it again: ashore retry ${task} --recheck`);
  throw refuse(`${task} landed before it could be stopped.`, `See what landed: ashore diff ${task}`);
}
