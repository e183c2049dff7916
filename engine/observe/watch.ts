import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifThere } from '../../actors/files.js';
import { usablePlan } from '../locate/plan-compatibility.js';
import { planFile, type RunLocation } from '../locate/run-location.js';
import { orLastArchive } from '../past/open-archive.js';
import { eventOf, type RunEvent } from '../read/events.js';
import { createReadModel } from '../read/model.js';
import { type Status, statusOf } from '../read/status.js';
import { activityIn } from './job-activity.js';
import { JournalCursor } from './journal-cursor.js';
import { showDone } from './show-done.js';
import { isLive, readStored } from './stored-run.js';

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

/**
 * Follows a run from any process, through the ends and starts of its engines. It takes no lock. Until the run starts,
 * it shows the last one of its name.
 */
export async function* watch(asked: RunLocation, signal: AbortSignal): AsyncIterable<Sighting> {
  while (!signal.aborted) {
    const folder = identityOf(asked.folder);
    const location = orLastArchive(asked);
    const stored = readStored(location);
    const model = createReadModel(stored.records?.values(), stored.view.earlier);
    let { losses } = stored;
    const cursor = new JournalCursor(location);
    let known: (Awaited<ReturnType<typeof usablePlan>> & { version: string }) | undefined;
    let shownAt = 0;

    // Look once more after the abort, so that a watcher that ends with its engine has seen the end.
    for (let isLast = false; !isLast && folder === identityOf(asked.folder); ) {
      isLast = signal.aborted;
      const live = await isLive(location);
      const history = cursor.next();
      const isFirst = known === undefined;
      const records = history.filter(({ seq }) => seq > stored.view.seq);
      model.trigger.stored({ records });
      // An engine has opened the run, and has dealt with any damage.
      if (records.length > 0) losses = [];

      const view = model.getSnapshot().context;
      const version = `${live} ${identityOf(join(location.folder, planFile))}`;
      const hasChanged = version !== known?.version;
      // The stored plan is the one that the run works from, whatever the file said when we began to watch.
      if (!known || hasChanged) known = { ...(await usablePlan(location, view, true)), version };
      if (isFirst && !folder && !location.archive) await showDone(location, known.plan, view);
      if (hasChanged || history.length > 0 || (live && Date.now() - shownAt > refreshEvery)) {
        shownAt = Date.now();
        const { archive } = location;
        const status = statusOf(view, known.plan, { isLive: live, losses, archive, activityOf: activityIn(location) });
        yield { status, events: history.flatMap((record) => eventOf(record) ?? []), isFirst };
      }
      await sleep(lookEvery, undefined, { signal }).catch(() => {});
    }
  }
}
