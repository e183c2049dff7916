import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

export const codeOf = (error: unknown): unknown => Reflect.get(Object(error), 'code');

export function ifThere<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ESRCH'].includes(String(codeOf(error)))) return undefined;
    throw error;
  }
}

export function orUndefined<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The path with every link resolved, although its end may not exist yet. */
export const realPath = (path: string): string =>
  orUndefined(() => realpathSync.native(path)) ?? join(realPath(dirname(path)), basename(path));

export const namesIn = (folder: string) => ifThere(() => readdirSync(folder)) ?? [];
export const textIfThere = (path: string) => ifThere(() => readFileSync(path, 'utf8'));
export const statIfThere = (path: string) => ifThere(() => statSync(path));
export const lstatIfThere = (path: string) => ifThere(() => lstatSync(path));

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

/** Reads a JSON file that ashore wrote. A file that a power cut left empty or torn counts as never written. */
export function readOwnJson<Value>(path: string): Value | undefined {
  // Some files are polled for hours before they appear, and an exception costs far more than `existsSync`.
  const text = existsSync(path) ? textIfThere(path) : undefined;
  return text === undefined ? undefined : orUndefined(() => JSON.parse(text));
}

/** Makes a symbolic link. Returns false if its path is taken. */
export function tryLink(target: string, link: string): boolean {
  try {
    symlinkSync(target, link);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    return false;
  }
}

/** Survives a kill, not a power cut. */
export function replaceFile(path: string, text: string, mode?: number): void {
  // A job that can write in this folder may have put a link at the draft's name.
  const flag = constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC | constants.O_NOFOLLOW;
  const draft = openSync(`${path}.new`, flag, mode);
  try {
    writeFileSync(draft, text);
  } finally {
    closeSync(draft);
  }
  renameSync(`${path}.new`, path);
}

export const replaceJson = (path: string, value: unknown) => replaceFile(path, JSON.stringify(value));

export async function sync(path: string): Promise<void> {
  const file = await open(path, 'r');
  await file.sync().finally(() => file.close());
}

export async function replaceFileDurably(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text);
  await sync(draft);
  await rename(draft, path);
  await sync(dirname(path));
}

export const replaceJsonDurably = (path: string, value: unknown) => replaceFileDurably(path, JSON.stringify(value));

/** Undefined if the text is not JSON. */
export const jsonIn = (text: string): unknown => orUndefined(() => JSON.parse(text));
