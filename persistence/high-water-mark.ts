import type { Disk } from './disk.js';

// A journal that was cut looks like one that ended there. So each write first notes how far the journal had come. The
// note is never synced, so it may be behind or unreadable, but is never ahead.

const reachFile = 'reach';

export function noteHighWaterMark(disk: Disk, seq: number): void {
  // Twice, since a reader may catch it half-way between two values.
  disk.jot?.(reachFile, Buffer.from(`${String(seq).padStart(16)}\n`.repeat(2)));
}

/** A `seq` that the journal has held. Read this before reading the journal. */
export const highWaterMarkOf = (disk: Disk) => Number(/^ *(\d+)\n *\1\n$/.exec(String(disk.read(reachFile)))?.[1] ?? 0);
