import type { Format } from '../format.js';
import { decode, encode, markOf } from './codec.js';
import { DurableError } from './error.js';
import { isJsonObject, isSnapshot, type StoredSnapshot } from './stored.js';

export type Migration = (snapshot: StoredSnapshot, id: string) => StoredSnapshot;

/**
 * The store migrates one record at a time, and a program's migration wants the whole tree. So the store only notes in
 * the root's record which migration is `due`. The note stays until the machine has started from the result.
 */
export const formatFor = (migrations: readonly Migration[]): Format => ({
  migrations: migrations.map((_, due) => (data) => (isSnapshot(data) ? { due, ...data } : data)),
});

/** A stored tree as a program sees it. */
export const readable = (stored: StoredSnapshot): StoredSnapshot => Object(decode(stored, {}));

const keepMarks = (value: object) => (isJsonObject(value) && markOf(value) !== undefined ? value : undefined);

/** The tree after the migrations that are due, or undefined if none is. */
export function migrated(stored: StoredSnapshot & { due?: number }, id: string, migrations: readonly Migration[]) {
  const { due, ...old } = stored;
  if (due === undefined) return undefined;
  let snapshot = readable(old);
  for (const [index, step] of migrations.entries()) {
    if (index >= due) snapshot = step(snapshot, id);
    if (!isSnapshot(snapshot))
      throw new DurableError('misfit', `Migration ${index + 1} gave no snapshot for ${id}. Return the whole of it.`);
  }
  const encoded: StoredSnapshot = Object(encode(snapshot, id, keepMarks));
  return encoded;
}
