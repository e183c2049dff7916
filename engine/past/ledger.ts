import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import { folderDisk } from '../../persistence/disk.js';
import { load } from '../../persistence/load.js';
import type { Charge } from '../budget/spend.js';
import { format, recordIds } from '../format.js';
import type { RunLocation } from '../locate/run-location.js';
import { type Archive, archivesOf, runsFolderOf } from './archives.js';

/** What later runs need of an archived one, so that nothing is paid for twice. It outlasts `clean`. */
export interface Ledger {
  /** The archive's id. */
  id: string;
  charges: Array<{ at: number; task: string; usd: number; tokens: number }>;
}

type Place = Pick<RunLocation, 'repository' | 'name'>;

const folderOf = (place: Place) => join(runsFolderOf(place), '.ledgers', place.name);

function ledgerOf({ id, folder }: Archive): Ledger {
  const records = [...load(folderDisk(folder), format).records.values()];
  const charges = records.flatMap(({ id, at, data }) => {
    if (!id.startsWith(recordIds.spend) || !data) return [];
    const { task, usage } = data as Charge;
    return { at, task, usd: usage.usd, tokens: usage.tokens };
  });
  return { id, charges };
}

export async function keepLedger(location: Pick<RunLocation, 'repository'>, archive: Archive): Promise<void> {
  const folder = folderOf({ ...location, name: archive.name });
  if (readOwnJson(join(folder, `${archive.id}.json`))) return;
  mkdirSync(folder, { recursive: true });
  await replaceJsonDurably(join(folder, `${archive.id}.json`), ledgerOf(archive));
}

/** The ledgers of the earlier runs of this name, oldest first. An archive that has none is read in its place. */
export function ledgersOf(place: Place): Ledger[] {
  const files = namesIn(folderOf(place)).filter((file) => file.endsWith('.json'));
  const kept = files.flatMap((file) => readOwnJson<Ledger>(join(folderOf(place), file)) ?? []);
  const ids = new Set(kept.map(({ id }) => id));
  const others = archivesOf(place).flatMap((archive) => (ids.has(archive.id) ? [] : ledgerOf(archive)));
  return [...kept, ...others].sort((a, b) => (a.id < b.id ? -1 : 1));
}
