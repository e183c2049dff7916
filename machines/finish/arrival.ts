import type { DeliveryContext } from '../delivery/context.js';
import { is, type Position } from '../tags.js';
import type { Arrival } from './context.js';

const short = (commit: string) => commit.slice(0, 10);

export const isFailure = ({ outcome }: Arrival) => outcome === 'conflict' || outcome === 'failed';

export const untouched = (base: string): Arrival => ({ base, outcome: 'ready', message: `${base} was left as it is` });

/** `base` is a remote's, such as origin/main, and `branch` is the local one of that name. */
export const inRemoteBase = (base: string, branch: string, how: string, url?: string): Arrival => ({
  base,
  outcome: 'merged',
  url,
  message: `${base} has the work${how}`,
  remedy: `To have it in your ${branch} too: git pull`,
});

export const howMerged = (url: string, merge: { commit: string; tree: string }, checkedTree: string | undefined) =>
  `: ${url} was merged as ${short(merge.commit)}, ${merge.tree === checkedTree ? 'the tree that was checked' : 'which is not the tree that was checked here'}`;

function inLocalBase(base: string, { published, landed, arrival }: DeliveryContext): string {
  if (!published) return `${base} has the work already`;
  const [how, verb] =
    published.commit === landed.commit
      ? ['went forward to', 'did']
      : ['had moved, and now has the merge commit', 'does'];
  return `${base} ${how} ${short(published.commit)}${arrival?.checkout ? `, and so ${verb} its checkout in ${arrival.checkout}` : ''}`;
}

/** What `finish` reports of a delivery that has come to rest. */
export function arrivalOf(base: string, state: Position & { context: DeliveryContext }): Arrival {
  const { whole, obstacle, arrival, published, survey, hasAsked } = state.context;
  const url = state.context.url ?? undefined;
  if (obstacle) {
    const { isBrief, outcome = 'waiting', ...words } = obstacle;
    return { base, outcome, ...(outcome === 'waiting' && { url }), ...words };
  }
  if (arrival && whole?.to === 'local') return { base, outcome: 'merged', message: inLocalBase(base, state.context) };
  if (arrival)
    return inRemoteBase(
      base,
      whole?.base.branch ?? '',
      url && arrival.merge ? howMerged(url, arrival.merge, published?.tree) : ' already',
      url,
    );
  if (!is(state, 'open')) return untouched(base);
  const news = hasAsked
    ? 'is open, and GitHub will merge it when its rules allow'
    : survey?.pull
      ? 'is up to date'
      : 'is open';
  return { base, outcome: 'open', url, message: `${url} ${news}`, remedy: 'Once it is merged: ashore finish' };
}
