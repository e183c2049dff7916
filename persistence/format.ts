import type { StoredRecord } from './record.js';

export interface Format {
  /** The first takes a record's data from version 1 to 2, and so on. */
  migrations: ReadonlyArray<(data: unknown, id: string) => unknown>;
  /** What compaction keeps of the past. Without this it keeps only the last record of each key. */
  history?: {
    /** The data to keep of a record that nothing will go on from, or undefined to drop the record. */
    summarise(record: StoredRecord): unknown;
    /** The name under which a reader asks for this key's records. */
    topicOf(id: string): string;
  };
}

export const versionOf = (format: Format) => format.migrations.length + 1;

export class NewerFormatError extends Error {
  override readonly name = 'NewerFormatError';

  constructor(
    readonly found: number,
    readonly known: number,
  ) {
    super(`The stored state has format version ${found}, and this program reads up to version ${known}.`);
  }
}

export function requireReadable(format: Format, version: number): void {
  if (version > versionOf(format)) throw new NewerFormatError(version, versionOf(format));
}

export function migrate(format: Format, record: StoredRecord): StoredRecord {
  requireReadable(format, record.v);
  if (record.v === versionOf(format)) return record;
  const data = format.migrations.slice(record.v - 1).reduce((old, step) => step(old, record.id), record.data);
  return { ...record, v: versionOf(format), data };
}
