import type { Uses } from '../runtime/runtime.js';
import { wrongState } from './refusals.js';
import type { Of } from './schema.js';

export function answer({ machines }: Uses<'machines'>, { task, by, text }: Of<'answer'>): string[] {
  if (machines.task.send(task, { type: 'answer', by, text })) return [task];
  throw wrongState(machines, task, 'has asked no question');
}
