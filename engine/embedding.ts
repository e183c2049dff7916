import type { AnyActorLogic } from 'xstate';
import type { CheckFunction, ExecutorFunction, ReviewerFunction } from '../actors/jobs/function-job.js';
import type { JobRunner } from '../actors/jobs/runner.js';
import type { Effects, FinishEffects } from '../machines/effects.js';
import type { EffectFunction } from '../machines/standalone.js';
import type { Disk } from '../persistence/disk.js';
import { type Callable, commandOfRole, type NamedFunction, nameFunctions, roles } from '../plan/functions.js';
import { Refusal } from '../plan/refusal.js';
import { callOf } from './run-logic.js';

export type EffectActors = {
  [Name in Exclude<keyof Effects, keyof FinishEffects>]?: EffectFunction<Name> | AnyActorLogic;
};

/** Each is a function, or XState logic that takes the function's argument as its input and gives its output. */
export interface Actors extends EffectActors {
  /** The plan's default agent. */
  executor?: ExecutorFunction | AnyActorLogic;
  /** A check that every landing must pass, after the plan's own. */
  verifier?: CheckFunction | AnyActorLogic;
  /** The plan's default reviewer. */
  reviewer?: ReviewerFunction | AnyActorLogic;
}

/** What a program can put in place of ashore's own parts. */
export interface Embedding {
  /** The three roles, and any of the engine's effects by its name in `Effects`. */
  actors?: Actors;
  store?: Disk;
  /** If this is a function, it is called for each engine that opens, with the runner that it replaces. */
  runner?: JobRunner | ((local: JobRunner) => JobRunner);
}

/** The functions that a program has supplied, by the commands that stand for them in its plan. */
export function functionsOf(plan: unknown, actors: Actors = {}): ReadonlyMap<string, NamedFunction> {
  for (const [name, actor] of Object.entries(actors)) {
    if (actor === undefined || typeof actor === 'function' || typeof actor?.transition === 'function') continue;
    throw new Refusal('usage', `actors.${name} cannot be run.`, 'Give an async function, or XState actor logic.');
  }
  const given = new Map<string, { call: Callable; isCheck: boolean }>(nameFunctions(plan).functions);
  for (const role of roles) {
    const actor = actors[role];
    if (actor) given.set(commandOfRole(role), { call: actor, isCheck: role === 'verifier' });
  }
  return new Map([...given].map(([name, { call, isCheck }]) => [name, { call: callOf(call), isCheck }]));
}
