import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { idOf, runName } from '../../machines/keys.js';
import type { StoredRecord } from '../../persistence/record.js';
import type { Plan } from '../../plan/plan.js';
import { recordIds } from '../format.js';
import type { RunLocation } from '../locate/run-location.js';
import type { Cause } from '../read/records.js';
import type { DrainOptions } from '../run-options.js';
import { RunConfig } from '../runtime/run-config.js';
import { JournalCursor } from './journal-cursor.js';
import { isLive } from './stored-run.js';

const lookEvery = 200;

/** What the first `drain` went by, and a way to read the plan again. */
interface Given {
  flags: DrainOptions;
  plan: Plan;
  planNow(): Promise<Plan>;
}

/** Follows what people decide about a run between its engines. It takes no lock. */
export class Decisions {
  readonly #since = Date.now();
  readonly #location: RunLocation;
  readonly #given: Given;
  readonly #cursor: JournalCursor;
  readonly #config: RunConfig;
  /** A decision has been stored that no engine has gone on from. */
  #isPending = false;

  constructor(location: RunLocation, given: Given) {
    [this.#location, this.#given, this.#cursor] = [location, given, new JournalCursor(location)];
    this.#config = new RunConfig(given.plan, { jobs: given.flags.jobs, budget: given.flags.budget });
  }

  /** The flags that still hold. A later `set` overrules one, and so does an edit of the plan, unless it lifts a cap. */
  async flags(): Promise<DrainOptions> {
    this.#config.revise(await this.#given.planNow(), true);
    const { jobs, budget } = this.#config.flags;
    return { ...this.#given.flags, fresh: false, jobs, budget };
  }

  #note({ id, cause }: StoredRecord): void {
    const { by, halt, values }: Cause & { values?: object } = Object(cause);
    if (id === recordIds.settings) this.#config.overrule(Object.keys(values ?? {}));
    if (id === idOf('run', runName) || halt?.kind === 'stop') this.#isPending = false;
    else if (by ?? halt) this.#isPending = true;
  }

  /**
   * Waits for a decision, or until `isAsked` holds. It also returns when another process's engine has ended, when the
   * run is archived and when the signal aborts.
   */
  async next(signal: AbortSignal, isAsked = () => false): Promise<'decided' | 'ran' | 'over'> {
    for (let hasRun = false; !signal.aborted; await sleep(lookEvery, undefined, { signal }).catch(() => {})) {
      const live = await isLive(this.#location);
      if (!existsSync(this.#location.folder)) return 'over';
      const records = this.#cursor.next().filter(({ at }) => at >= this.#since);
      for (const record of records) this.#note(record);
      hasRun ||= live;
      if (live) continue;
      const isDecided = (this.#isPending && !hasRun) || isAsked();
      this.#isPending = false;
      if (isDecided) return 'decided';
      if (hasRun || records.some(({ id }) => id === idOf('run', runName))) return 'ran';
    }
    return 'over';
  }
}
