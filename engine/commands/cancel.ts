import { is, isUnderWay } from '../../machines/tags.js';
import type { Parts } from '../engine.js';
import { sendToTask } from '../runtime/machine-registry.js';
import { refuse, wrongState } from './refusals.js';
import type { Of } from './schema.js';

export async function cancelOrSkip(
  { machines, scheduler, store }: Parts<'machines' | 'scheduler' | 'store'>,
  { type, task, by, why = '' }: Of<'cancel' | 'skip'>,
): Promise<string[]> {
  const state = () => machines.task.states.get(task);
  const hasStopped = () => !isUnderWay(state()) || !state()?.context.halt;
  // A task that is stopping already finishes doing so. The command then applies to the state that it has reached.
  if (!hasStopped()) {
    scheduler.resume((owner) => owner === task);
    await machines.task.until(task, hasStopped);
  }
  const isReverting = is(state(), 'reverting');
  if (!sendToTask(machines, task, { type: 'halt', halt: { kind: type, by, why } }))
    throw wrongState(machines, task, `so it cannot be ${type === 'skip' ? 'skipped' : 'cancelled'}`);
  if (is(await machines.task.until(task, hasStopped), 'landed') === isReverting) return [task];
  await store.flushed();
  if (isReverting)
    throw refuse(`${task} was reverted before that could be stopped.`, `Land it again: ashore retry ${task} --recheck`);
  throw refuse(`${task} landed before it could be stopped.`, `See what landed: ashore diff ${task}`);
}
