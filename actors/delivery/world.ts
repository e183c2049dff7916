import type { Whole } from '../../machines/delivery/context.js';
import type { Keyed } from '../../machines/keys.js';
import type { RepoContext } from '../repo-context.js';
import { at, type RepoContexts } from '../repo-contexts.js';

type Input = Keyed & { whole?: Whole };

const pulls = () => import('./pulls.js');
const destinationOf = ({ whole }: Input) => (whole?.to === 'local' ? import('./local-base.js') : pulls());

/** The world's part in a delivery. Most runs never load its code. */
export function deliveryWorld(contexts: RepoContexts) {
  const placed =
    <Given, Output>(load: (input: Input) => Promise<(ctx: RepoContext, input: Given) => Promise<Output>>) =>
    async (input: Given & Input) => {
      const [perform, repo] = [await load(input), input.whole?.repo ?? input.repo];
      return repo === undefined
        ? perform(contexts.of(input.key), input)
        : at(contexts.in(repo), (ctx) => perform(ctx, input));
    };
  /** For a call that belongs to no machine, and so has no key. */
  const within =
    <Given, Output>(load: () => Promise<(ctx: RepoContext, input: Given) => Promise<Output>>) =>
    async (input: Given & { repo: string | undefined }) => {
      const perform = await load();
      return at(contexts.in(input.repo), (ctx) => perform(ctx, input));
    };
  type Pulls = Awaited<ReturnType<typeof pulls>>;
  return {
    route: placed(async () => (await import('./route.js')).route),
    survey: placed(async (input): Promise<Pulls['survey']> => (await destinationOf(input)).survey),
    propose: placed(async (input): Promise<Pulls['propose']> => (await destinationOf(input)).propose),
    isCurrent: placed(async (input) => (await destinationOf(input)).isCurrent),
    publish: placed(async (input): Promise<Pulls['publish']> => (await destinationOf(input)).publish),
    mergePull: placed(async () => (await pulls()).mergePull),
    withdraw: placed(async () => (await pulls()).withdraw),
    retire: placed(async () => (await pulls()).retire),
    gatherFeedback: placed(async () => (await import('./feedback.js')).gatherFeedback),
    post: placed(async () => (await import('./feedback.js')).post),
    listPulls: within(async () => (await pulls()).listPulls),
    absorb: placed(async () => (await import('./absorb.js')).absorb),
    findDone: within(async () => (await import('./done.js')).findDone),
    surveySync: within(async () => (await import('./sync.js')).surveySync),
    noteArrival: within(async () => (await import('./route.js')).noteArrival),
    followPull: within(async () => (await import('./route.js')).followPull),
  };
}

export type DeliveryWorld = ReturnType<typeof deliveryWorld>;
