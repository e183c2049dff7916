import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { namesIn, readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import { recordIds } from '../format.js';
import type { Charge } from './spend.js';

/** Whose the charges of `draft` are. No task can have this id. */
export const drafter = '@draft';

/**
 * What `draft` has spent, and the run has not yet stored. A draft may come before its run, or beside a live engine, so
 * it cannot write to the run's store. Each charge waits in a file, outside the folder that holds the runs.
 */
export class DraftCharges {
  readonly #folder: string;

  constructor(runFolder: string) {
    this.#folder = join(`${dirname(runFolder)}-drafts`, basename(runFolder));
  }

  async add(charge: Charge): Promise<void> {
    mkdirSync(this.#folder, { recursive: true });
    await replaceJsonDurably(join(this.#folder, `${randomUUID()}.json`), charge);
  }

  /** Each with the id that the store keeps it under, and the way to remove it once it is there. */
  waiting(): Array<{ id: string; charge: Charge; remove(): void }> {
    return namesIn(this.#folder).flatMap((name) => {
      const path = join(this.#folder, name);
      const charge = name.endsWith('.json') && readOwnJson<Charge>(path);
      const id = `${recordIds.spend}${drafter}/${basename(name, '.json')}`;
      return charge ? { id, charge, remove: () => rmSync(path, { force: true }) } : [];
    });
  }
}
