import { type Format, requireReadable, versionOf } from './format.js';
import { applied, Models } from './models.js';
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
const modelId = '#model';
const separator = Buffer.from(',\n');
const ending = Buffer.from('\n]}\n');

type Line = StoredRecord & { like?: number };

/** Encodes each record once, for all the checkpoints that have it. The lines lie outside V8's heap. */
export class CheckpointLines {
  readonly #known = new WeakMap<StoredRecord, { bytes: Buffer; like?: number }>();
  readonly #models: Models;

  constructor(
    private readonly format: Format,
    wholeRecords: number,
  ) {
    this.#models = new Models(wholeRecords);
  }

  #lineOf(record: StoredRecord) {
    // With no history, the checkpoint is a program's own state, which may be changed in place once it is read.
    const packed = this.format.history ? this.#models.pack(record.data) : undefined;
    const line = { bytes: Buffer.from(encode({ ...record, ...packed })), like: packed?.like };
    this.#known.set(record, line);
    return line;
  }

  /** The models stand at both ends, so that damage at one place still costs only the lines that it hits. */
  of(records: Iterable<StoredRecord>): Buffer[] {
    const lines = Array.from(records, (record) => this.#known.get(record) ?? this.#lineOf(record));
    const models = [...new Set(lines.flatMap(({ like }) => like ?? []))].map((seq) => {
      const data = this.#models.all[seq];
      return Buffer.from(encode({ id: modelId, seq, v: versionOf(this.format), at: 0, data, batch: [0, 0] }));
    });
    return [...models, ...lines.map(({ bytes }) => bytes), ...models];
  }
}

/** Leaves out a line whose model is lost. */
function recordsIn(lines: Line[]): StoredRecord[] {
  const models = new Map(lines.filter(({ id }) => id === modelId).map(({ seq, data }) => [seq, data]));
  const records = lines.filter(({ id, like }) => id !== modelId && (like === undefined || models.has(like)));
  for (const record of records) {
    if (record.like === undefined) continue;
    record.data = applied(models.get(record.like), record.data);
    record.like = undefined;
  }
  return records;
}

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
  const lines: Line[] = JSON.parse(bytes.toString()).records;
  return { records: recordsIn(lines.slice(0, -1)), position: { seq: end.seq, id: end.after, offset } };
}

export function decodeCheckpoint(bytes: Buffer, format: Format): Checkpoint {
  const whole = decodeWhole(bytes, format);
  if (whole) return whole;
  const lines: Line[] = [];
  for (const { line } of linesOf(bytes)) {
    const record = decode(line.at(-1) === 44 ? line.subarray(0, -1) : line);
    if (record) requireReadable(format, record.v);
    if (record?.id === closing && Array.isArray(record.data)) {
      const [count, offset] = record.data;
      if (count === lines.length)
        return { records: recordsIn(lines), position: { seq: record.seq, id: record.after, offset } };
    } else if (record) lines.push(record);
  }
  // The heading has no checksum, so it is believed only if no record can be read.
  const heading = /^\{\s*"version":\s*(\d+)/.exec(bytes.toString('latin1', 0, 40));
  if (heading && lines.length === 0) requireReadable(format, Number(heading[1]));
  return { records: recordsIn(lines) };
}
