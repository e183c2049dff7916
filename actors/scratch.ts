import { mkdtempSync, readlinkSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, namesIn, orUndefined } from './files.js';

/** A folder's name goes on with the id of its process. A container may share the temporary folder, and has ids of its own. */
const prefix = () => `ashore-scratch-${orUndefined(() => readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')) ?? 0}-`;

/** Lends a new temporary folder to `use`, and deletes it afterwards. */
export async function withScratchFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), `${prefix()}${process.pid}-`));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

/** Deletes the folders that killed processes had borrowed. */
export function removeDeadScratch(): void {
  const start = prefix();
  for (const name of orUndefined(() => namesIn(tmpdir())) ?? [])
    if (name.startsWith(start) && hasEnded(Number.parseInt(name.slice(start.length), 10)))
      orUndefined(() => rmSync(join(tmpdir(), name), { recursive: true, force: true }));
}
