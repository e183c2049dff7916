import { assign, emit, setup } from 'xstate';
import { narrow } from '../params.js';
import type { Halt } from '../values.js';

export type LifecycleEvent =
  | { type: 'serve' | 'rest' | 'work' | 'revise' | 'revised' | 'reload' | 'close' }
  | { type: 'stop'; halt: Halt }
  | { type: 'fail'; error: unknown };

/** No effect starts, and no result is taken. The snapshots call for the same effects in the next engine. */
const ended = { type: 'final' as const, tags: ['stopping', 'ended'] };

/** One engine, from opening the store to closing it. This machine is not stored: every engine starts in `opening`. */
export const lifecycleMachine = setup({
  types: {} as {
    context: { halt?: Halt; failure?: { error: unknown } };
    events: LifecycleEvent;
    emitted: { type: 'idle' };
  },
  actions: {
    announceIdleness: emit({ type: 'idle' }),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'stop').halt })),
    noteFailure: assign(({ event }) => ({ failure: { error: narrow(event, 'fail').error } })),
  },
}).createMachine({
  id: 'lifecycle',
  context: {},
  initial: 'opening',
  on: {
    stop: { target: '.stopping', actions: 'noteHalt' },
    fail: { target: '.failed', actions: 'noteFailure' },
    reload: '.reloading',
    close: '.closed',
  },
  states: {
    // Recovery runs here. The scheduler sends nothing yet.
    opening: { on: { serve: 'serving' } },
    serving: { tags: 'scheduling', on: { rest: 'idle', revise: 'revising' } },
    // No effect is running. Each entry lets whatever polls the outside take one more look.
    idle: {
      tags: ['scheduling', 'idle'],
      entry: 'announceIdleness',
      on: { work: 'serving', rest: { target: 'idle', reenter: true }, revise: 'revising' },
    },
    // Added or edited tasks are being stored. Jobs go on, but nothing is admitted or landed under the old plan.
    revising: { on: { revised: 'serving' } },
    // Jobs are ended and their work is committed. Nothing waits for a deadline, so every machine comes to rest.
    stopping: { tags: 'stopping', on: { stop: undefined, reload: undefined } },
    // The plan changed in more than its tasks. Another engine opens on the new plan, and reattaches to the jobs.
    reloading: { ...ended, tags: [...ended.tags, 'reloading'] },
    failed: ended,
    closed: ended,
  },
});
