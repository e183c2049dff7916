import { createHash } from 'node:crypto';

/** The latest or an earlier value of one key, such as a machine's snapshot. */
export interface StoredRecord {
  id: string;
  /** The record's number in the whole journal, from 1. */
  seq: number;
  /** The format version of `data`. */
  v: number;
  at: number;
  /** Why the record was written. For a machine, this is the event. */
  cause?: unknown;
  data: unknown;
  /** The id of the record before it, so that a record too damaged to name itself can still be named. */
  after?: string;
  /** The first and last `seq` of its batch. A batch counts only when it is whole. */
  batch: [number, number];
  /** Compaction has kept only what readers of history need, so nothing can go on from `data`. */
  isSummary?: boolean;
}

export function checksum(pieces: Array<string | Buffer>): string {
  const hash = createHash('sha1');
  for (const piece of pieces) hash.update(piece);
  return hash.digest('hex').slice(0, 12);
}

const bodyStart = '{"sum":"123456789abc",'.length;

/** One line of JSON, without its line break, that opens with a checksum of the rest. */
export function encode(record: StoredRecord): string {
  // A record that was read from a whole checkpoint still has its old checksum.
  const body = JSON.stringify('sum' in record ? { ...record, sum: undefined } : record).slice(1);
  return `{"sum":"${checksum([body])}",${body}`;
}

export function decode(line: Buffer): StoredRecord | undefined {
  if (line.toString('latin1', 0, bodyStart) !== `{"sum":"${checksum([line.subarray(bodyStart)])}",`) return undefined;
  return JSON.parse(`{${line.toString('utf8', bodyStart)}`);
}

/** Each finished line, with the offset just past it. */
export function* linesOf(bytes: Buffer): Iterable<{ line: Buffer; end: number }> {
  for (let start = 0, end = bytes.indexOf(10); end >= 0; start = end + 1, end = bytes.indexOf(10, start)) {
    yield { line: bytes.subarray(start, end), end: end + 1 };
  }
}
