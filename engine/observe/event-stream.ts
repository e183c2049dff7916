import type { StoredRecord } from '../../persistence/record.js';
import { Refusal } from '../../plan/refusal.js';
import { eventOf, type RunEvent } from '../read/events.js';

export interface StreamOptions {
  /** Go on for as long as an engine runs. */
  follow?: boolean;
  /** Aborting it ends the stream, with no error. */
  signal?: AbortSignal;
}

export interface EventOptions extends StreamOptions {
  /** Leave out the events up to this `seq`, as for a reader that has seen them. */
  after?: number;
}

/** Returns a wait for more to read, or undefined if nothing more will come. It is asked before each read. */
export type Outlook = () => Promise<(() => Promise<unknown>) | undefined>;

/** The events of a journal. A slow reader falls behind on disk, and so costs no memory and misses nothing. */
export async function* eventStream(
  read: () => StoredRecord[],
  outlook: Outlook,
  { follow, signal, after = 0 }: EventOptions,
): AsyncIterable<RunEvent> {
  if (!Number.isInteger(after) || after < 0)
    throw new Refusal('usage', `"after" is ${after}, which is no event's "seq".`, 'Give a whole number, or none.');
  while (!signal?.aborted) {
    const more = follow ? await outlook() : undefined;
    for (const record of read()) {
      const event = record.seq > after && !signal?.aborted && eventOf(record);
      if (event) yield event;
    }
    if (!more) return;
    await more();
  }
}
