import { type Format, requireReadable, versionOf } from './format.js';
import { decode, encode, linesOf, type StoredRecord } from './record.js';

export const checkpointFile = 'snapshots.json';

/** How far the journal had come: its last sequence number, that record's id, and its length in bytes. */
export interface Position {
  seq: number;
  id?: string;
  offset: number;
}

export interface Checkpoint {
  records: StoredRecord[];
  /** Absent unless every record of the checkpoint could be read. */
  position?: Position;
}

const closing = '#end';

/** Valid JSON with one record a line, so that damage to one line leaves the others readable. */
export function encodeCheckpoint(records: StoredRecord[], position: Position, format: Format): Buffer {
  const v = versionOf(format);
  const end = { id: closing, seq: position.seq, v, at: 0, data: [records.length, position.offset], after: position.id };
  const lines = [...records.map(encode), encode({ ...end, batch: [0, 0] })];
  return Buffer.from(`{"version":${v},"records":[\n${lines.join(',\n')}\n]}\n`);
}

export function decodeCheckpoint(bytes: Buffer, format: Format): Checkpoint {
  const records: StoredRecord[] = [];
  for (const { line } of linesOf(bytes)) {
    const record = decode(line.at(-1) === 44 ? line.subarray(0, -1) : line);
    if (record) requireReadable(format, record.v);
    if (record?.id === closing && Array.isArray(record.data)) {
      const [count, offset] = record.data;
      if (count === records.length) return { records, position: { seq: record.seq, id: record.after, offset } };
    } else if (record) records.push(record);
  }
  // The heading has no checksum, so it is believed only if no record can be read.
  const heading = /^\{\s*"version":\s*(\d+)/.exec(bytes.toString('latin1', 0, 40));
  if (heading && records.length === 0) requireReadable(format, Number(heading[1]));
  return { records };
}
