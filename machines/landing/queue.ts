import { ownerOf } from '../keys.js';
import { is, type Position } from '../tags.js';
import type { Ahead } from '../verdict.js';
import type { LandingContext } from './context.js';
import type { LandingEvent } from './setup.js';

interface Entry extends Position {
  context: LandingContext;
}

/** Nothing is known against the landing yet, so those behind it build on it. */
const isHopeful = ({ context }: Entry) => context.outcome === null || context.outcome.kind === 'landed';

/**
 * The next event for any landing, given the unfinished landings in queue order. The queue is derived from their
 * snapshots and stores nothing. It only saves time: the branch is safe because `advance` moves it from the candidate's
 * own base or not at all.
 */
export function nextInQueue(
  queue: readonly Entry[],
  landedAs: (landing: string) => string | undefined,
): { name: string; event: LandingEvent } | undefined {
  const ahead: Ahead[] = [];
  let leader: LandingContext | undefined;
  for (const entry of queue) {
    const { name, place, candidate } = entry.context;
    if (is(entry, 'queued') && (!leader || leader.candidate)) {
      const onto = leader?.candidate?.commit ?? null;
      return { name, event: { type: 'placed', place: { behind: leader?.name ?? null, onto, ahead } } };
    }
    if (place && !is(entry, 'keepsPlace')) {
      const standsOn = leader ? leader.candidate?.commit : place.behind && landedAs(place.behind);
      if (standsOn !== place.onto) return { name, event: { type: 'outdated' } };
    }
    if (is(entry, 'inLine') && entry === queue[0]) return { name, event: { type: 'turn' } };
    if (!isHopeful(entry)) continue;
    leader = entry.context;
    if (candidate && !entry.context.isBase)
      ahead.push({ task: ownerOf(name), commit: candidate.commit, isRevert: entry.context.work.isRevert });
  }
  return undefined;
}
