import { setTimeout as sleep } from 'node:timers/promises';
import { machineOf, ownerOf } from '../../machines/keys.js';
import type { StoredRecord } from '../../persistence/record.js';
import { Refusal } from '../../plan/refusal.js';
import { shownAs } from '../../plan/waves.js';
import type { RunLocation } from '../locate/run-location.js';
import { entryOf, settledAs } from '../read/outcome.js';
import type { Status } from '../read/status.js';
import { JournalCursor } from './journal-cursor.js';

const lookEvery = 200;

/** Returns a test of whether a status ends the wait for the task or wave `owner`. It throws if that has been removed. */
export function endOfWait(owner: string): (status: Status) => boolean {
  const name = shownAs(owner);
  // An engine may have yet to notice the edit that adds the task.
  let wasThere = false;
  return (status) => {
    const isThere = entryOf(status, name) !== undefined;
    if (wasThere && !isThere) throw new Refusal('state', `${name} has left the plan.`, 'See its tasks: ashore status');
    wasThere = isThere;
    return settledAs(status, name) !== undefined;
  };
}

/**
 * Waits until no engine is live, or until the task or wave `owner` is settled. An engine that reloads keeps its lock,
 * and so counts as live throughout. A status is costly in a large run, so it is read when `owner` has moved, and
 * otherwise seldom: an edit, a missing function or another task can end the wait too.
 */
export async function waitFor(
  location: RunLocation,
  owner: string | undefined,
  read: () => Promise<Status>,
  signal: AbortSignal,
  isRunning: () => Promise<boolean>,
): Promise<Status> {
  const cursor = new JournalCursor(location);
  const isOwn = ({ id }: StoredRecord) => ownerOf(machineOf(id)?.name ?? '') === owner;
  const isOver = owner === undefined ? undefined : endOfWait(owner);
  for (let due = 0; !signal.aborted && (await isRunning()); ) {
    if (isOver && (cursor.next().some(isOwn) || Date.now() >= due)) {
      const began = Date.now();
      const status = await read();
      if (isOver(status)) return status;
      due = Date.now() + Math.max(1000, 50 * (Date.now() - began));
    }
    await sleep(lookEvery, undefined, { signal }).catch(() => {});
  }
  return read();
}
