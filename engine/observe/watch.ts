import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifThere } from '../../actors/files.js';
import { usablePlan } from '../locate/plan-compatibility.js';
import { planFile, type RunLocation, stampOf } from '../locate/run-location.js';
import { orLastArchive } from '../past/open-archive.js';
import { eventOf, type RunEvent } from '../read/events.js';
import { createReadModel } from '../read/model.js';
import type { Status } from '../read/status.js';
import { JournalCursor } from './journal-cursor.js';
import { isLive, readStored } from './stored-run.js';
import { type Read, readAt, statusFor } from './task-reader.js';

export interface Sighting {
  status: Status;
  /** The events since the last sighting. */
  events: RunEvent[];
  /** The events start from the beginning: this is the first sighting, or the run was archived and is another now. */
  isFirst: boolean;
}

const lookEvery = 150;
/** A job's activity is not in the journal, so while an engine runs the status is made anew this often. */
const refreshEvery = 1000;

const identityOf = (path: string) => ifThere(() => `${statSync(path).ino} ${statSync(path).birthtimeMs}`);

function modelOf(location: RunLocation) {
  const { records, view } = readStored(location);
  return createReadModel(records?.values(), view.earlier);
}

/**
 * Follows a run from any process, through the ends and starts of its engines. It takes no lock. Until the run starts,
 * it shows the last one of its name. `relocate` finds the run again, with its plan file as it is by then.
 */
export async function* watch(
  first: RunLocation,
  relocate: () => Promise<RunLocation>,
  signal: AbortSignal,
): AsyncIterable<Sighting & { read: Read }> {
  let asked = first;
  while (!signal.aborted) {
    const folder = identityOf(asked.folder);
    let location = orLastArchive(asked);
    const cursor = new JournalCursor(location);
    let model: ReturnType<typeof modelOf> | undefined;
    let last: { version: string; read: Read; at: number } | undefined;

    // Look once more after the abort, so that a watcher that ends with its engine has seen the end.
    for (let isLast = false; !isLast && folder === identityOf(asked.folder); ) {
      isLast = signal.aborted;
      const live = await isLive(location);
      const version = `${live} ${identityOf(join(location.folder, planFile))} ${stampOf(asked)}`;
      const hasChanged = version !== last?.version;
      if (last && hasChanged) {
        const found = await relocate().catch(() => asked);
        if (found.folder === asked.folder) asked = found;
        if (location.folder === asked.folder) location = asked;
      }
      const history = cursor.next();

      if (!last || hasChanged || history.length > 0 || (live && Date.now() - last.at > refreshEvery)) {
        // A live engine's records are applied as they come. With no engine changes are few, and the run is read whole.
        model = live ? (model ?? modelOf(location)) : undefined;
        const seq = model?.getSnapshot().context.seq ?? 0;
        model?.trigger.stored({ records: history.filter((record) => record.seq > seq) });
        const view = model?.getSnapshot().context;
        const read: Read = view
          ? {
              ...{ location, view, circumstances: { isLive: true, archive: location.archive } },
              plan: last && !hasChanged ? last.read.plan : (await usablePlan(location, view, true)).plan,
            }
          : await readAt(location);
        const events = history.flatMap((record) => eventOf(record) ?? []);
        yield { status: statusFor(read, 'status').status, events, isFirst: !last, read };
        last = { version, read, at: Date.now() };
      }
      await sleep(lookEvery, undefined, { signal }).catch(() => {});
    }
  }
}
