import { type AnyActorLogic, fromPromise } from 'xstate';
import { defaults } from '../plan/fill.js';
import { messageOf } from '../plan/refusal.js';
import { plainComparison } from './comparison.js';
import type { Effects, InputOf, OutputOf } from './effects.js';
import { executionOf } from './execution.js';
import type { Fault } from './fault.js';
import type { Policy } from './task/context.js';

// What the engine would give the task machine, for a program that runs it alone. These are actors, and so
// the only code in this folder that reads a clock.

export type EffectFunction<Name extends keyof Effects> = (
  input: InputOf<Name>,
  options: { signal: AbortSignal },
) => Promise<OutputOf<Name>>;

export type EffectFunctions = { [Name in keyof Effects]: EffectFunction<Name> };

/** No gate passes by default, so the program must supply `check` and `land`. */
export type TaskEffects = Pick<EffectFunctions, 'rebase' | 'execute' | 'capture' | 'check' | 'land'> &
  Partial<EffectFunctions>;

/** A policy for `admit`. By default it is an agent's task with three attempts, no review and no approval. */
export const taskPolicy = (given: Partial<Policy> = {}): Policy => ({
  kind: 'agent',
  attempts: defaults.attempts,
  infraRetries: defaults.infraRetries,
  agent: 'agent',
  escalate: null,
  pin: null,
  assumes: false,
  review: null,
  approve: false,
  allowEmpty: false,
  locks: [],
  job: '',
  inputs: '',
  ...given,
});

const sleep: EffectFunction<'sleep'> = ({ until }, { signal }) =>
  new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), until - Date.now());
    signal.addEventListener('abort', () => clearTimeout(timer));
  });

const actorOf = (perform: (input: never, options: { signal: AbortSignal }) => unknown): AnyActorLogic =>
  fromPromise(async ({ input, signal }) => {
    try {
      return await Reflect.apply(perform, undefined, [input, { signal }]);
    } catch (error) {
      // The wait after a fault is counted from its time.
      throw { message: messageOf(error), at: Date.now() } satisfies Fault;
    }
  });

/** Actors for `taskMachine.provide`, from plain functions. What only the engine would need is filled in. */
export function taskActors(given: TaskEffects): Record<string, AnyActorLogic> {
  const effects: TaskEffects = {
    prepare: async () => ({ kind: 'ready' }),
    clear: async ({ agent, by }) => ({ kind: 'go', choice: { agent, by } }),
    inspect: async () => [],
    compare: async ({ work }) => ({ work, comparison: plainComparison }),
    remediate: ({ key, assignment }, options) => given.execute({ key, ...assignment }, options),
    sleep,
    // Leaving a state aborts its function's signal, and there is nothing else to stop.
    stop: async () => null,
    stopExecutor: async () => executionOf({ kind: 'interrupted' }),
    ...given,
  };
  return Object.fromEntries(Object.entries(effects).map(([name, perform]) => [name, actorOf(perform)]));
}
