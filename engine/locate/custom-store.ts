import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { checkpointFile } from '../../persistence/checkpoint.js';
import { type Disk, folderDisk, syncFolder } from '../../persistence/disk.js';
import { noteHighWaterMark } from '../../persistence/high-water-mark.js';
import { createJournal, isUnwritten } from '../../persistence/journal.js';
import { memoryDisk } from '../../persistence/memory.js';
import { segmentFile, segmentFiles } from '../../persistence/segment.js';
import { journalFile, segmentsBefore } from '../../persistence/tail.js';
import { Refusal } from '../../plan/refusal.js';
import { format } from '../format.js';
import type { RunLocation } from './run-location.js';

// A program's own store holds a run's journal, while the jobs and the plan stay in the run's folder. Neither is valid
// without the other, so both carry the same id.

export const markFile = 'store-id';
const markOn = (disk: Disk) => disk.read(markFile)?.toString();

/** A store in a folder, which is made with the first file. */
export function storeInFolder(path: string): Disk {
  const folder = resolve(path);
  const disk = folderDisk(folder);
  return {
    ...disk,
    async replace(name, bytes) {
      if (await mkdir(folder, { recursive: true })) await syncFolder(dirname(folder));
      await disk.replace(name, bytes);
    },
  };
}

function storeMismatchOf({ name, folder, store }: RunLocation): Refusal | undefined {
  const refusal = (message: string, remedy: string) => new Refusal('state', message, remedy);
  const anew = 'To archive that run and start anew: ashore run --fresh';
  const mark = markOn(folderDisk(folder));
  if (!store) {
    if (mark === undefined) return undefined;
    return refusal(`The run "${name}" is kept in a store of the program that started it.`, `Use that program. ${anew}`);
  }
  if (!existsSync(folder)) {
    // A crash may have come between readying the store and making the folder.
    if (isUnwritten(store, format)) return undefined;
    return refusal(`The store holds another run than "${name}" of this repository.`, 'Give each run an empty store.');
  }
  if (mark !== undefined && mark === markOn(store)) return undefined;
  const remedy = 'Open it as it was started, or archive it and start anew with drain({ fresh: true }).';
  return refusal(`The run "${name}" exists, and is not in the store that was given.`, remedy);
}

/** Where the run's journal and checkpoint are. */
export function diskOf(location: RunLocation): Disk {
  const complaint = storeMismatchOf(location);
  if (complaint) throw complaint;
  return location.store ?? folderDisk(location.folder);
}

/** Readies the given store for a new run, whose folder is being built on `draft`. */
export async function claimStore(location: RunLocation, draft: Disk, after: number): Promise<void> {
  if (!location.store) return;
  const mark = Buffer.from(randomUUID());
  await createJournal(diskOf(location), format, after);
  for (const disk of [location.store, draft]) await disk.replace(markFile, mark);
}

/** The location to archive from. If the run's store is gone, the run is treated as one that lost its journal. */
export async function locationToArchive(location: RunLocation): Promise<RunLocation> {
  if (!existsSync(location.folder) || !storeMismatchOf(location)) return location;
  const mark = folderDisk(location.folder).read(markFile);
  const store = mark && memoryDisk();
  if (mark) await store?.replace(markFile, mark);
  return { ...location, store };
}

/** Moves the journal into the run's folder, which is about to be archived, and leaves the store free. */
export async function vacateStore({ store, folder }: RunLocation): Promise<void> {
  if (!store) return;
  const tail = store.read(journalFile);
  // The tail is emptied last. If a crash came after that, the folder has the only copy.
  if (!tail?.length) return;
  const segments: string[] = [];
  for (const { number, bytes } of segmentFiles(store, segmentsBefore(tail, format))) {
    await folderDisk(folder).replace(segmentFile(number), bytes);
    segments.push(segmentFile(number));
  }
  await folderDisk(folder).replace(journalFile, tail);
  await folderDisk(folder).replace(checkpointFile, store.read(checkpointFile) ?? Buffer.alloc(0));
  noteHighWaterMark(store, 0);
  for (const name of [...segments.reverse(), journalFile]) await store.truncate(name, 0);
}
