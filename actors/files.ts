import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const codeOf = (error: unknown): unknown => Reflect.get(Object(error), 'code');

export function ifThere<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ESRCH'].includes(String(codeOf(error)))) return undefined;
    throw error;
  }
}

export const namesIn = (folder: string) => ifThere(() => readdirSync(folder)) ?? [];

/** Reads a JSON file that ashore wrote. A file that a power cut left empty or torn counts as never written. */
export function readOwnJson<Value>(path: string): Value | undefined {
  // Some files are polled for hours before they appear, and an exception costs far more than `existsSync`.
  const text = existsSync(path) ? ifThere(() => readFileSync(path, 'utf8')) : undefined;
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Survives a kill, not a power cut. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

export const replaceJson = (path: string, value: unknown) => replaceFile(path, JSON.stringify(value));

export async function sync(path: string): Promise<void> {
  const file = await open(path, 'r');
  await file.sync().finally(() => file.close());
}

export async function replaceJsonDurably(path: string, value: unknown): Promise<void> {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(value));
  await sync(draft);
  await rename(draft, path);
  await sync(dirname(path));
}

/** Lends a new temporary folder to `use`, and deletes it afterwards. */
export async function withScratchFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'ashore-'));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
