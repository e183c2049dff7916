import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifThere } from '../../actors/files.js';
import type { StoredRecord } from '../../persistence/record.js';
import { usablePlan } from '../locate/plan-compatibility.js';
import { type RunLocation, stampOf } from '../locate/run-location.js';
import { planFile } from '../locate/stored-plan.js';
import { orLastArchive } from '../past/open-archive.js';
import { eventOf, type RunEvent } from '../read/events.js';
import { createReadModel } from '../read/model.js';
import type { Status } from '../read/status.js';
import { Details, type Read, readAt, type Secrets, statusFor } from './details.js';
import { JournalCursor } from './journal-cursor.js';
import { isLive, readStored, warningOfPlanFault } from './stored-run.js';

export interface Sighting {
  status: Status;
  /** The events since the last sighting. */
  events: RunEvent[];
  /** The events start from the beginning: this is the first sighting, or the run was archived and is another now. */
  isFirst: boolean;
  /** Stories, diffs and logs, with no further read of the whole run. */
  details: Details;
}

const lookEvery = 150;
/** A job's activity is not in the journal, so while an engine runs the status is made anew this often. */
const refreshEvery = 1000;
const lookForSecretsEvery = 3000;

const identityOf = (path: string) => ifThere(() => `${statSync(path).ino} ${statSync(path).birthtimeMs}`);

class Watcher {
  /** The run's folder when the cursor began. An archive moves it away, and a new run makes another. */
  #folder: string | undefined;
  #shown: { location: RunLocation; cursor: JournalCursor } | undefined;
  #model: ReturnType<typeof createReadModel> | undefined;
  #last: { version: string; read: Read; at: number } | undefined;
  #warning: string | undefined;
  #secrets: Secrets & { at: number } = { at: 0 };

  constructor(
    private asked: RunLocation,
    private readonly relocate: () => Promise<RunLocation>,
  ) {}

  get hasMoved(): boolean {
    return this.#folder !== identityOf(this.asked.folder);
  }

  /** Takes the plan file as it is now, unless that would lose the run. */
  async #followPlan(): Promise<void> {
    try {
      const found = await this.relocate();
      // A run that is stored has its last good plan, and a warning of its own.
      if (!existsSync(found.folder)) await found.plan();
      const isSame = found.folder === this.asked.folder;
      if (isSame) this.asked = found;
      this.#warning = isSame
        ? undefined
        : `The plan file now names the run ${found.name}, and this is ${this.asked.name}.`;
    } catch (error) {
      this.#warning = warningOfPlanFault(error);
    }
  }

  /** A live engine's records are applied as they come. With no engine changes are few, and the run is read whole. */
  async #read(
    location: RunLocation,
    live: boolean,
    records: StoredRecord[],
    samePlan: Read['plan'] | undefined,
  ): Promise<Read> {
    if (!live) {
      this.#model = undefined;
      return readAt(location);
    }
    if (!this.#model) {
      const stored = readStored(location);
      this.#model = createReadModel(stored.records?.values(), stored.view.earlier);
    }
    const { seq } = this.#model.getSnapshot().context;
    this.#model.trigger.stored({ records: records.filter((record) => record.seq > seq) });
    const view = this.#model.getSnapshot().context;
    const plan = samePlan ?? (await usablePlan(location, view, true)).plan;
    return { location, view, plan, circumstances: { isLive: true, archive: location.archive } };
  }

  /** Returns undefined if nothing has changed. */
  async look(): Promise<Sighting | undefined> {
    const live = await isLive(this.asked);
    const version = [
      live,
      identityOf(this.asked.folder),
      identityOf(join(this.asked.folder, planFile)),
      stampOf(this.asked),
    ].join();
    const hasChanged = version !== this.#last?.version;
    if (this.#last && hasChanged) await this.#followPlan();
    const isFirst = !this.#shown || this.hasMoved;
    if (!this.#shown || isFirst) {
      this.#folder = identityOf(this.asked.folder);
      const location = orLastArchive(this.asked);
      [this.#shown, this.#model] = [{ location, cursor: new JournalCursor(location) }, undefined];
    }
    const records = this.#shown.cursor.next();
    const isDue = live && Date.now() - (this.#last?.at ?? 0) > refreshEvery;
    if (!isFirst && !hasChanged && !isDue && records.length === 0) return undefined;

    const { location } = this.#shown;
    const isOwn = location.folder === this.asked.folder;
    const read = await this.#read(
      isOwn ? this.asked : location,
      live && isOwn,
      records,
      hasChanged || isFirst ? undefined : this.#last?.read.plan,
    );
    this.#last = { version, read, at: Date.now() };
    const { status } = statusFor(read, 'status');
    if (this.#warning) status.warnings.push(this.#warning);
    const events = records.flatMap((record) => eventOf(record) ?? []);
    // The plan names what holds secrets, and a person may add one and then quote it. Looking for them may start git.
    if (hasChanged || events.some(({ by }) => by) || Date.now() > this.#secrets.at + lookForSecretsEvery)
      this.#secrets = { at: Date.now() };
    return { status, events, isFirst, details: new Details(read, this.#secrets) };
  }
}

/**
 * Follows a run from any process, through the ends and starts of its engines. It takes no lock. Until the run starts,
 * it shows the last one of its name. `relocate` finds the run again, with its plan file as it is by then.
 */
export async function* watch(
  first: RunLocation,
  relocate: () => Promise<RunLocation>,
  signal: AbortSignal,
): AsyncIterable<Sighting> {
  const watcher = new Watcher(first, relocate);
  // Look once more after the abort, so that a watcher that ends with its engine has seen the end.
  for (let isLast = signal.aborted; !isLast; ) {
    isLast = signal.aborted;
    // A folder that is archived in the middle of a look is found again at the next.
    const sighting = await watcher.look().catch((error) => (watcher.hasMoved ? undefined : Promise.reject(error)));
    if (sighting) yield sighting;
    await sleep(lookEvery, undefined, { signal }).catch(() => {});
  }
}
