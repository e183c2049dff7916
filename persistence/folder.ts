import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Disk, folderDisk, syncFolder } from './disk.js';
import type { Format } from './format.js';
import { createJournal } from './journal.js';

/**
 * Makes a store's folder unless it is there. It is built under another name and renamed into place, so a folder
 * that exists was once whole. The caller holds the lock.
 */
export async function ensureFolder(folder: string, format: Format, fill?: (disk: Disk) => Promise<void>, after = 0) {
  if (existsSync(folder)) return;
  const draft = join(dirname(folder), `.new-${basename(folder)}`);
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true });
  const disk = folderDisk(draft);
  await createJournal(disk, format, after);
  await fill?.(disk);
  await rename(draft, folder);
  await syncFolder(dirname(folder));
}
