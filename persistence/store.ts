import { Low } from 'lowdb';
import { usualLimits } from './compaction.js';
import type { Disk } from './disk.js';
import type { Format } from './format.js';
import { JournalAdapter, type Records } from './journal.js';
import type { Loss } from './load.js';
import type { StoredRecord } from './record.js';

/** Keys with JSON values. What is put in one turn of the event loop becomes durable together, or not at all. */
export interface Store {
  /** The latest durable record of each key. */
  readonly records: ReadonlyMap<string, StoredRecord>;
  /** What was found to be unreadable on opening. */
  readonly losses: readonly Loss[];
  /** Marks the losses as dealt with by what was put so far. Until then, every opening reports them again. */
  acceptLosses(): Promise<void>;
  put(id: string, data: unknown, cause?: unknown): void;
  /** Asks for a write, and calls back just before it, so that what changes often in one turn is put once. */
  beforeWrite(put: () => void): void;
  /**
   * Drops a key from memory and from later checkpoints, until it is put again. The next opening may still find it.
   */
  forget(id: string): void;
  /** Resolves once all that was put is durable. After a failed write it always rejects. */
  flushed(): Promise<void>;
  /** Whether anything that was put is not durable yet. */
  isDirty(): boolean;
  /** Hears of each batch once it is durable. */
  subscribe(listener: (batch: StoredRecord[]) => void): void;
  close(): Promise<void>;
}

export interface StoreClock {
  now(): number;
  /** Resolves in the next turn of the event loop. */
  tick(): Promise<void>;
}

export async function openStore(disk: Disk, format: Format, clock: StoreClock, limits = usualLimits): Promise<Store> {
  const adapter = new JournalAdapter(disk, format, limits);
  const db = new Low<Records>(adapter, new Map());
  await db.read();

  const listeners: Array<(batch: StoredRecord[]) => void> = [];
  const callbacks: Array<() => void> = [];
  let latest = Promise.resolve();
  let gathering = false;
  let writes = 0;

  // A failed write leaves the journal's end unknown, so its rejection passes down the chain and nothing follows it.
  async function writeAfter(previous: Promise<void>) {
    await previous;
    await clock.tick();
    for (const callback of callbacks) callback();
    callbacks.length = 0;
    gathering = false;
    const hasChanges = adapter.hasStaged;
    if (hasChanges) await db.write();
    writes--;
    if (hasChanges) for (const listener of listeners) listener(adapter.written);
  }

  function gather(): void {
    if (gathering) return;
    gathering = true;
    writes++;
    latest = writeAfter(latest);
    latest.catch(() => {});
  }

  return {
    records: db.data,
    losses: adapter.losses,
    acceptLosses: () => latest.then(() => adapter.acceptLosses()),
    put(id, data, cause) {
      adapter.stage({ id, data, cause, at: clock.now() });
      gather();
    },
    beforeWrite(put) {
      callbacks.push(put);
      gather();
    },
    forget: (id) => void db.data.delete(id),
    flushed: () => latest,
    isDirty: () => writes > 0,
    subscribe: (listener) => void listeners.push(listener),
    async close() {
      try {
        // A put that comes meanwhile must wait, or closing the tail could erase its record.
        latest = latest.then(() => adapter.checkpoint(db.data));
        await latest;
        while (writes > 0) await latest;
      } finally {
        disk.close();
      }
    },
  };
}
