import { closeSync, constants, fdatasync, fdatasyncSync, fstatSync, openSync, readSync, writeSync } from 'node:fs';
import { type FileHandle, open, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

/** One folder of files. A write that has resolved survives a power cut. */
export interface Disk {
  /** The bytes from `offset` on, or undefined if the file is missing or shorter than that. */
  read(name: string, offset?: number): Buffer | undefined;
  append(name: string, bytes: Buffer): Promise<void>;
  /** A reader sees the old content or the new, never a part. */
  replace(name: string, bytes: Buffer): Promise<void>;
  truncate(name: string, size: number): Promise<void>;
  /** Overwrites a small file, always with the same number of bytes. It need not last, and must cost next to nothing. */
  jot?(name: string, bytes: Buffer): void;
  close(): void;
}

export const errorCode = (error: unknown): unknown => Reflect.get(Object(error), 'code');

/** Opens a file, makes any change to it, syncs it and closes it. */
async function syncFile(path: string, flags: string, change?: (file: FileHandle) => Promise<void>): Promise<void> {
  const file = await open(path, flags);
  try {
    await change?.(file);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Makes the names in a folder durable; syncing a file covers only its content. */
export const syncFolder = (path: string) => syncFile(path, 'r');

const syncData = promisify(fdatasync);

export function folderDisk(folder: string): Disk {
  const kept = new Map<string, number>();
  // On a fast disk, handing a sync to another thread takes longer than the sync. A slow one must not stop the program.
  let isQuick = false;

  return {
    read(name, offset = 0) {
      let file: number | undefined;
      try {
        file = openSync(join(folder, name), 'r');
        const size = fstatSync(file).size - offset;
        if (size < 0) return undefined;
        const bytes = Buffer.allocUnsafe(size);
        return bytes.subarray(0, readSync(file, bytes, 0, size, offset));
      } catch (error) {
        if (errorCode(error) === 'ENOENT') return undefined;
        throw error;
      } finally {
        if (file !== undefined) closeSync(file);
      }
    },

    async append(name, bytes) {
      let file = kept.get(name);
      if (file === undefined) {
        file = openSync(join(folder, name), 'a');
        kept.set(name, file);
        await syncFolder(folder);
      }
      for (let written = 0; written < bytes.length; ) written += writeSync(file, bytes, written);
      const began = performance.now();
      if (isQuick) fdatasyncSync(file);
      else await syncData(file);
      isQuick = performance.now() - began < 1;
    },

    async replace(name, bytes) {
      const path = join(folder, name);
      await syncFile(`${path}.new`, 'w', (draft) => draft.writeFile(bytes));
      await rename(`${path}.new`, path);
      // A later append must not go to the file that was replaced.
      const old = kept.get(name);
      kept.delete(name);
      if (old !== undefined) closeSync(old);
      await syncFolder(dirname(path));
    },

    truncate: (name, size) => syncFile(join(folder, name), 'a', (file) => file.truncate(size)),

    jot(name, bytes) {
      const file = kept.get(name) ?? openSync(join(folder, name), constants.O_WRONLY | constants.O_CREAT);
      kept.set(name, file);
      writeSync(file, bytes, 0, bytes.length, 0);
    },

    close() {
      for (const file of kept.values()) closeSync(file);
      kept.clear();
    },
  };
}
