import type { AnyActorLogic } from 'xstate';
import type { Forge, ForgeTarget } from '../actors/forge/forge.js';
import type { CheckFunction, ExecutorFunction, ReviewerFunction } from '../actors/jobs/function-job.js';
import type { JobRunner } from '../actors/jobs/runner.js';
import type { Effects, FinishEffects, InputOf, OutputOf } from '../machines/effects.js';
import type { Disk } from '../persistence/disk.js';
import { type Callable, commandOfRole, nameFunctions, roles } from '../plan/functions.js';
import { Refusal } from '../plan/refusal.js';
import { callsOf } from './run-logic.js';
import { Functions } from './runtime/functions.js';

/** Takes the place of one of the engine's effects. `next` is the engine's own, and takes the same input by default. */
export type EffectReplacement<Name extends keyof Effects> = (
  input: InputOf<Name>,
  options: { signal: AbortSignal; next(input?: InputOf<Name>): Promise<OutputOf<Name>> },
) => Promise<OutputOf<Name>>;

export type EffectActors = {
  [Name in Exclude<keyof Effects, keyof FinishEffects>]?: EffectReplacement<Name> | AnyActorLogic;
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
  /** If this is a function, it is called for each remote, and `own` opens the forge that the plan names. */
  forge?: Forge | ((target: ForgeTarget, own: () => Promise<Forge>) => Forge | Promise<Forge>);
}

/** The functions that a program has supplied, by the commands that stand for them in its plan. */
export function functionsOf(plan: unknown, actors: Actors = {}): Functions {
  for (const [name, actor] of Object.entries(actors)) {
    if (actor === undefined || typeof actor === 'function' || typeof actor?.transition === 'function') continue;
    throw new Refusal('usage', `actors.${name} cannot be run.`, 'Give an async function, or XState actor logic.');
  }
  const given = new Map<string, { call: Callable; isCheck: boolean }>(nameFunctions(plan).functions);
  for (const role of roles) {
    const actor = actors[role];
    if (actor) given.set(commandOfRole(role), { call: actor, isCheck: role === 'verifier' });
  }
  return new Functions(callsOf(given));
}
