import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { ifThere } from '../files.js';

/** Reads part of a file, and its size. A negative `offset` counts from the end. A missing file reads as empty. */
export function readBytes(path: string, offset: number, most = Infinity): { bytes: Buffer; size: number } {
  const file = ifThere(() => openSync(path, 'r'));
  if (file === undefined) return { bytes: Buffer.alloc(0), size: 0 };
  try {
    const { size } = fstatSync(file);
    const start = offset < 0 ? Math.max(0, size + offset) : offset;
    const bytes = Buffer.alloc(Math.max(0, Math.min(size - start, most)));
    return { bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start)), size };
  } finally {
    closeSync(file);
  }
}
