import { is } from '../../machines/tags.js';
import type { Uses } from '../runtime/runtime.js';
import { refuse, wrongState } from './refusals.js';
import type { Of } from './schema.js';

export function answer({ machines }: Uses<'machines'>, { task, by, text, askedAt }: Of<'answer'>): string[] {
  const state = machines.task.states.get(task);
  if (askedAt !== undefined && is(state, 'awaitsAnswer') && state?.context.step !== askedAt)
    throw refuse(`That question has been answered, and ${task} asks another now.`, `See it: ashore why ${task}`);
  if (machines.task.send(task, { type: 'answer', by, text })) return [task];
  throw wrongState(machines, task, 'has asked no question');
}
