import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { namesIn, readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import type { Charge } from './spend.js';

/** The owner of the charges of `draft`. No task can have this id. */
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

  /** The charges that wait, each with the name of its record and a function that removes its file. */
  waiting(): Array<{ name: string; charge: Charge; remove(): void }> {
    return namesIn(this.#folder).flatMap((file) => {
      const path = join(this.#folder, file);
      const charge = file.endsWith('.json') && readOwnJson<Charge>(path);
      const name = `${drafter}/${basename(file, '.json')}`;
      return charge ? { name, charge, remove: () => rmSync(path, { force: true }) } : [];
    });
  }
}
