import type { Variant } from '../check/context.js';
import type { Comparison } from '../comparison.js';
import { sleep } from '../invokes.js';
import { keyOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { present } from '../present.js';
import type { TaskContext } from './context.js';
import { stepsRequestOf } from './rules/steps.js';

// Pieces that the parts of the task chart share.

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

export const gaveOut = {
  guard: endedAs('gaveOut'),
  target: '#task.blocked',
  actions: { type: 'blameFaultsInChecks', params: output },
} as const;

/** Runs the task's checks on its work, or on the variant of it that `variantOf` gives. */
export const checking = (variantOf?: (comparison: Comparison) => Variant) =>
  ({
    id: 'check',
    src: 'check',
    input: ({ context }: { context: TaskContext }) => ({
      key: keyOf(context),
      request: {
        of: 'task' as const,
        work: present(context.work),
        ahead: [],
        ...(variantOf && { variant: variantOf(present(context.comparison)) }),
      },
      infraRetries: present(context.policy).infraRetries,
    }),
    onError: onErrorGoTo('waiting'),
  }) as const;

export const runningSteps = (at: 'start' | 'accept') =>
  ({
    id: 'runSteps',
    src: 'runSteps',
    input: ({ context }: { context: TaskContext }) => ({ key: keyOf(context), ...stepsRequestOf(context, at) }),
  }) as const;

export const noteSteps = { type: 'noteSteps', params: output } as const;
