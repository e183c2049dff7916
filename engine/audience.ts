import { once, setMaxListeners } from 'node:events';
import type { StoredRecord } from '../persistence/record.js';
import { recordIds } from './format.js';
import { Listeners } from './listeners.js';
import { eventOf, type RunEvent } from './read/events.js';
import type { Status } from './read/types.js';
import { Trigger } from './runtime/trigger.js';

/** Those in the program who follow a run: its listeners and its streams. They outlast each engine. */
export class Audience {
  readonly statuses = new Listeners<Status>();
  readonly events = new Listeners<RunEvent>();
  readonly warnings = new Listeners<string>();
  /** Fires after each stored batch, and when an engine ends. */
  readonly news = new Trigger();

  publish(batch: StoredRecord[], status: () => Status, tasks: number): void {
    this.events.tell(() => batch.flatMap((record) => eventOf(record) ?? []));
    this.warnings.tell(() =>
      batch.flatMap(({ id, data }) => (id.startsWith(recordIds.warning) && typeof data === 'string' ? data : [])),
    );
    // A status lists every task, so one for each change would make a large run's cost grow with the square of its plan.
    this.statuses[tasks > 200 ? 'tellInTime' : 'tell'](() => [status()]);
    this.news.fire();
  }
}

/** Waits until one of the signals aborts, and leaves no listener on the others. */
export async function anyOf(...given: Array<AbortSignal | undefined>): Promise<void> {
  const signals = given.flatMap((signal) => signal ?? []);
  if (signals.some(({ aborted }) => aborted)) return;
  const done = new AbortController();
  setMaxListeners(0, ...signals);
  await Promise.race(signals.map((signal) => once(signal, 'abort', { signal: done.signal })));
  done.abort(null);
}
