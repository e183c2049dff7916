import { setTimeout as sleep } from 'node:timers/promises';
import { machineOf, ownerOf } from '../../machines/keys.js';
import type { StoredRecord } from '../../persistence/record.js';
import { shownAs } from '../../plan/waves.js';
import type { RunLocation } from '../locate/run-location.js';
import { settledAs } from '../read/outcome.js';
import type { Status } from '../read/status.js';
import { JournalCursor } from './journal-cursor.js';

const lookEvery = 200;

/**
 * Waits until no engine is live, or until the task or wave `owner` is settled. An engine that reloads keeps its lock,
 * and so counts as live throughout. A status is costly in a large run, so it is read only when `owner` has moved.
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
  while (!signal.aborted && (await isRunning())) {
    if (owner !== undefined && cursor.next().some(isOwn)) {
      const status = await read();
      if (settledAs(status, shownAs(owner))) return status;
    }
    await sleep(lookEvery, undefined, { signal }).catch(() => {});
  }
  return read();
}
