import { sleep } from '../invokes.js';
import { error } from '../params.js';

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
    invoke: { ...sleep, onDone: target },
  }) as const;

/** While no agent runs, a steer is kept for the next prompt. */
export const steer = { guard: 'isAgent', actions: 'noteSteer' } as const;
