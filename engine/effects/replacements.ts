import { type AnyActorLogic, fromPromise } from 'xstate';
import type { Keyed } from '../../machines/effects.js';
import { roles } from '../../plan/functions.js';
import { nearestRemedy } from '../../plan/nearest.js';
import { Refusal } from '../../plan/refusal.js';
import { type Actors, outputOf } from '../embedding.js';
import { type EffectRunner, never } from '../runtime/effect-runner.js';

type Replacement = AnyActorLogic | ((input: never, options: { signal: AbortSignal }) => unknown);

/** An embedder's effect passes the gate as ours do: it is written ahead, and the run is not at rest while it works. */
const gated = (gate: EffectRunner, given: Replacement) =>
  fromPromise<unknown, Keyed>(async ({ input, signal: left }) => {
    const signal = AbortSignal.any([left, gate.hurried]);
    const perform = async () =>
      typeof given === 'function'
        ? Reflect.apply(given, undefined, [input, { signal }])
        : outputOf(given, input, signal);
    const ended = await gate.pass(input, left, async () => {
      if (signal.aborted) return undefined;
      return perform().then(
        (output) => ({ output }),
        (error) => (signal.aborted ? undefined : Promise.reject(error)),
      );
    });
    // A stop cut it short. Its snapshot stays, and calls for it again when the run resumes.
    return ended ? ended.output : never();
  });

/** The engine's own actors, with the embedder's in their places. */
export function withReplacements(own: Record<string, AnyActorLogic>, gate: EffectRunner, given: Actors = {}) {
  const actors = { ...own };
  for (const [name, actor] of Object.entries<Replacement | undefined>({ ...given })) {
    if (actor === undefined || roles.some((role) => role === name)) continue;
    const known = [...roles, ...Object.keys(own).filter((each) => each !== 'acquire')];
    if (!known.includes(name))
      throw new Refusal(
        'usage',
        `There is no actor "${name}" to replace.`,
        nearestRemedy(name, known, `There are: ${known.join(', ')}`),
      );
    actors[name] = gated(gate, actor);
  }
  return actors;
}
