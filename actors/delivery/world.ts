import type { Keyed } from '../../machines/effects.js';
import type { RepoContext } from '../repo-context.js';
import type { RepoContexts } from '../repo-contexts.js';

const pulls = () => import('./pulls.js');

/** The world's part in `deliver: pr` and `auto`. Most runs never load its code. */
export function deliveryWorld(contexts: RepoContexts) {
  const placed =
    <Input extends Keyed, Output>(load: () => Promise<(ctx: RepoContext, input: Input) => Promise<Output>>) =>
    async (input: Input) =>
      (await load())(contexts.of(input.key), input);
  return {
    survey: placed(async () => (await pulls()).survey),
    propose: placed(async () => (await pulls()).propose),
    publish: placed(async () => (await pulls()).publish),
    mergePull: placed(async () => (await pulls()).askToMerge),
    withdraw: placed(async () => (await pulls()).withdraw),
    absorb: placed(async () => (await import('./absorb.js')).absorb),
  };
}

export type DeliveryWorld = ReturnType<typeof deliveryWorld>;
