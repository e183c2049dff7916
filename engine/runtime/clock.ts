import { setImmediate, setTimeout } from 'node:timers/promises';
import type { StoreClock } from '../../persistence/store.js';

export interface Clock extends StoreClock {
  /** Rejects if the signal aborts first. */
  sleepUntil(time: number, signal: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: Date.now,
  tick: () => setImmediate(),
  async sleepUntil(time, signal) {
    // Sleep in short stretches, because a timer does not count the hours that a laptop sleeps.
    while (Date.now() < time) await setTimeout(Math.min(time - Date.now(), 30_000), undefined, { signal });
  },
};
