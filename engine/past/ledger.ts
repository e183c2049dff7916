import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import { refsOf } from '../../actors/git/commits.js';
import { hashOf } from '../../actors/git/trailers.js';
import type { Delivered } from '../../machines/task/context.js';
import { folderDisk } from '../../persistence/disk.js';
import { load } from '../../persistence/load.js';
import type { StoredRecord } from '../../persistence/record.js';
import type { Charge } from '../budget/spend.js';
import { type End, endIn } from '../delivery/finished.js';
import { format, recordIds } from '../format.js';
import type { RunLocation } from '../locate/run-location.js';
import { runsFolderOf } from '../locate/runs-folder.js';
import { storedPlan } from '../locate/stored-plan.js';
import { createReadModel } from '../read/model.js';
import { jobDigest } from '../runtime/policy.js';
import { withEntries } from '../source/listings.js';
import { type Archive, archivesOf } from './archives.js';

/** What later runs need of an archived one, so that nothing is paid for twice. It outlasts `clean`. */
export interface Ledger {
  /** The archive's id. */
  id: string;
  /** Its last record's number, from which the next run counts on. */
  seq?: number;
  /** The tasks that it delivered, with their commits and the hashes of their prompts or commands. */
  delivered: Array<{ id: string; repo?: string; hash: string; commit: string; delivered: Delivered }>;
  charges: Array<{ at: number; task: string; usd: number; tokens: number }>;
}

type Place = Pick<RunLocation, 'repository' | 'name'>;

const folderOf = (place: Place) => join(runsFolderOf(place.repository), '.ledgers', place.name);

export function ledgerOf({ id, folder }: Archive): Ledger {
  const loaded = load(folderDisk(folder), format);
  const records = [...loaded.records.values()];
  const charges = records.flatMap(({ id, at, data }) => {
    if (!id.startsWith(recordIds.spend) || !data) return [];
    const { task, usage } = data as Charge;
    return { at, task, usd: usage.usd, tokens: usage.tokens };
  });
  return { id, seq: loaded.position.seq, delivered: deliveredBy(id, folder, records), charges };
}

/** Format 1 did not mark a task as delivered. Only the end of its run says where its work went. */
function deliveredAt(id: string, end: End | undefined, repo: string | undefined): Delivered | undefined {
  const arrival = end?.arrivals.find((each) => each.repo === repo);
  if (!arrival) return undefined;
  // Only an arrival on a remote has a remedy, which is to pull.
  return arrival.remedy
    ? { commit: `${refsOf(`@archive/${id}`)}/upstream`, line: `refs/remotes/${arrival.base}` }
    : { commit: arrival.checked?.commit ?? '', line: `refs/heads/${arrival.base}` };
}

function deliveredBy(archive: string, folder: string, records: StoredRecord[]): Ledger['delivered'] {
  const [{ tasks, entries }, end, plan] = [
    createReadModel(records).getSnapshot().context,
    endIn(folder),
    storedPlan(folder),
  ];
  return (plan ? withEntries(plan, entries.values()).tasks : []).flatMap((task) => {
    const { id, repo } = task;
    const {
      commit,
      work,
      isByName,
      policy,
      delivered = deliveredAt(archive, end, repo),
    } = tasks.get(id)?.context ?? {};
    // A task that was found to be done is in an earlier ledger, or has its trailers.
    const isOwn = (work || isByName) && policy?.job === jobDigest(task);
    return commit && delivered && isOwn ? { id, repo, hash: hashOf(task), commit, delivered } : [];
  });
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
