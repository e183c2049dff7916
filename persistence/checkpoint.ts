import { type Format, requireReadable, versionOf } from './format.js';
import { checksum, decode, encode, linesOf, type StoredRecord } from './record.js';

export const checkpointFile = 'snapshots.json';

/** How far the journal had come: its last sequence number, that record's id, and the tail's length in bytes. */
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
const separator = Buffer.from(',\n');
const ending = Buffer.from('\n]}\n');

/** Valid JSON with one record a line, so that damage to one line leaves the others readable. */
export function encodeCheckpoint(lines: Buffer[], position: Position, format: Format): Buffer {
  const v = versionOf(format);
  const pieces = [Buffer.from(`{"version":${v},"records":[\n`), ...lines.flatMap((line) => [line, separator])];
  const data = [lines.length, position.offset, checksum(pieces)];
  const end = encode({ id: closing, seq: position.seq, v, at: 0, data, after: position.id, batch: [0, 0] });
  return Buffer.concat([...pieces, Buffer.from(end), ending]);
}

/** One checksum and one parse for the whole file take half the time of one for each line. */
function decodeWhole(bytes: Buffer, format: Format): Checkpoint | undefined {
  const lastLine = bytes.lastIndexOf(10, -ending.length - 1) + 1;
  const end = decode(bytes.subarray(lastLine, -ending.length));
  if (end?.id !== closing || !Array.isArray(end.data) || !bytes.subarray(-ending.length).equals(ending))
    return undefined;
  const [, offset, sum] = end.data;
  if (sum !== checksum([bytes.subarray(0, lastLine)])) return undefined;
  requireReadable(format, end.v);
  const records: StoredRecord[] = JSON.parse(bytes.toString()).records;
  return { records: records.slice(0, -1), position: { seq: end.seq, id: end.after, offset } };
}

export function decodeCheckpoint(bytes: Buffer, format: Format): Checkpoint {
  const whole = decodeWhole(bytes, format);
  if (whole) return whole;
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
