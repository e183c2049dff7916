import type { AnyActorLogic } from 'xstate';
import { finishName, type Keyed, ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { roles } from '../../plan/functions.js';
import { nearestRemedy } from '../../plan/nearest.js';
import { Refusal } from '../../plan/refusal.js';
import type { Actors } from '../embedding.js';
import { outputOf } from '../run-logic.js';
import { never } from '../runtime/effect-runner.js';
import type { Uses } from '../runtime/runtime.js';

type Replacement = AnyActorLogic | ((input: never, options: { signal: AbortSignal; next: never }) => unknown);

type Perform = (input: never, signal: AbortSignal) => Promise<unknown>;

/**
 * A program's effect runs as ours do: after its snapshot is on disk, and keeping the engine busy. While it awaits
 * `next` it does not, since the engine's own effect may wait for a person, or for the engine to go idle.
 */
async function runReplacement(
  { effects, lifecycle }: Uses<'effects' | 'lifecycle'>,
  { name, given, original }: { name: string; given: Replacement; original: Perform },
  input: Keyed,
  left: AbortSignal,
) {
  const signal = AbortSignal.any([left, lifecycle.stopping]);
  const calls: Array<{ input: unknown; answer(result: Promise<unknown>): void }> = [];
  let onCall = () => {};
  const next = (other: unknown = input) =>
    new Promise((answer) => {
      calls.push({ input: other, answer });
      onCall();
    });
  const perform = async () =>
    typeof given === 'function'
      ? Reflect.apply(given, undefined, [input, { signal, next }])
      : outputOf(given, input, signal);

  let ending: Promise<{ output: unknown } | undefined> | undefined;
  let resume = () => {};
  let hasResult = false;
  for (;;) {
    const ended = await effects.run(input, left, async () => {
      if (!ending && signal.aborted) return undefined;
      ending ??= perform().then(
        (output) => ({ output }),
        (error) => (signal.aborted ? undefined : Promise.reject(error)),
      );
      resume();
      const called = new Promise<'called'>((resolve) => {
        onCall = () => resolve('called');
        if (calls.length > 0) onCall();
      });
      return Promise.race([ending, called]);
    });
    // A stop cut the effect short. Its snapshot stays, and calls for it again when the run resumes.
    if (ended === undefined) return never();
    if (ended !== 'called') {
      if (ended.output !== undefined || !hasResult) return ended.output;
      lifecycle.fail(
        new Refusal('usage', `actors.${name} called next, and returned nothing.`, 'Return what next gives.'),
      );
      return never();
    }
    const call = present(calls.shift());
    const result: Promise<unknown> = Reflect.apply(original, undefined, [call.input, left]);
    const noted = result.then((output) => (hasResult = output !== undefined));
    await Promise.race([noted, ending]).catch(() => {});
    resume = () => call.answer(result);
  }
}

/** The engine's own effects, with a program's in their places. `finish` always delivers and checks with the engine's own. */
export function withReplacements(
  own: Record<string, Perform>,
  uses: Uses<'effects' | 'lifecycle'>,
  given: Actors = {},
) {
  const all = { ...own };
  for (const [name, replacement] of Object.entries<Replacement | undefined>({ ...given })) {
    if (replacement === undefined || roles.some((role) => role === name)) continue;
    const original = own[name];
    const known = [...roles, ...Object.keys(own).filter((each) => !['route', 'deliver', 'confirm'].includes(each))];
    if (!original || !known.includes(name))
      throw new Refusal(
        'usage',
        `There is no actor "${name}" to replace.`,
        nearestRemedy(name, known, `There are: ${known.join(', ')}`),
      );
    all[name] = (input, signal) => {
      const { key = '' }: Partial<Keyed> = input;
      return ownerOf(key) === finishName
        ? original(input, signal)
        : runReplacement(uses, { name, given: replacement, original }, input, signal);
    };
  }
  return all;
}
