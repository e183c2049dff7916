import { present } from '../effects.js';
import { keyOf } from '../keys.js';
import { error } from '../params.js';
import type { TaskContext } from './context.js';

// Pieces that the three working states of the task chart share.

/** An effect that threw is a fault of the environment. */
export const onErrorGoTo = <const Target extends string>(target: Target) =>
  ({ target, actions: { type: 'noteError', params: error } }) as const;

/** Waits out a fault and then goes to `target`, or blocks the task after too many in a row. */
export const backingOffTo = <const Target extends string>(target: Target) =>
  ({
    tags: 'backingOff',
    entry: 'leaveSeat',
    always: { guard: 'outOfRetries', target: '#task.blocked', actions: 'blameFaults' },
    invoke: {
      id: 'sleep',
      src: 'sleep',
      input: ({ context }: { context: TaskContext }) => ({
        key: keyOf(context),
        until: present(context.backoff).until,
      }),
      onDone: target,
    },
  }) as const;

export const stopInput = ({ context }: { context: TaskContext }) => ({
  key: keyOf(context),
  halt: present(context.halt),
});

/** While no agent runs, a steer is kept for the next prompt. */
export const steer = { guard: 'isAgent', actions: 'noteSteer' } as const;
