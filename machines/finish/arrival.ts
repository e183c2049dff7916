import type { DeliveryContext } from '../delivery/context.js';
import { short } from '../short.js';
import { is, type Position } from '../tags.js';
import type { Arrival, FinishContext, Finishing, FinishPart } from './context.js';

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

function inLocalBase(base: string, { published, landed, arrival, whole }: DeliveryContext): string {
  if (!published) return `${base} has the work already`;
  const isMerge = published.commit !== landed.commit && !whole?.style;
  const [how, verb] = isMerge ? ['now has the work, merged as', 'does'] : ['went forward to', 'did'];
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

/** What one try has come to, or undefined if another is needed. It adds what that try delivered to `made`. */
export function finishingAfter(
  name: string,
  last: Position & { context: FinishContext },
  wasStopped: boolean,
  made: Map<string | undefined, FinishPart>,
): Finishing | undefined {
  const { parts } = last.context;
  const arrivals = parts.map(({ arrival }) => arrival);
  const earlier = [...made.values()].flatMap(({ arrival, tip }) =>
    parts.some((part) => part.tip === tip) ? [] : arrival,
  );
  for (const part of parts) if (part.arrival.checked) made.set(part.arrival.repo, part);
  if (is(last, 'overtaken'))
    return wasStopped
      ? { name, state: 'stopped', arrivals: [...made.values()].map(({ arrival }) => arrival) }
      : undefined;
  if (is(last, 'blocked'))
    return { name, state: wasStopped ? 'stopped' : 'blocked', arrivals: [...earlier, ...arrivals] };
  return { name, state: is(last, 'done') ? 'finished' : is(last, 'open') ? 'open' : 'waiting', arrivals };
}
