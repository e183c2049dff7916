import { constants, gunzipSync, gzipSync } from 'node:zlib';
import type { Disk } from './disk.js';
import { type Format, requireReadable, versionOf } from './format.js';
import { decode, encode, linesOf, type StoredRecord } from './record.js';
import type { Loss } from './tail.js';

// A segment is a closed part of the journal, in gzip: a heading, and then one record a line. It is read whole or not
// at all, because a summary in it is only safe beside the later record of its key.

export interface Segment {
  /** It stands for the records past `after`, up to `seq`. */
  after: number;
  seq: number;
  records: StoredRecord[];
  /** What could not be read when it was closed. */
  losses: Loss[];
}

export interface SegmentHeading extends Omit<Segment, 'records'> {
  /** The topic of each of its records, so that a reader can pass over it. */
  topics: string[];
}

export const segmentFile = (number: number) => `journal-${String(number).padStart(6, '0')}.jsonl.gz`;

export function encodeSegment({ records, ...segment }: Segment, format: Format): Buffer {
  const topics = [...new Set(records.flatMap(({ id }) => format.history?.topicOf(id) ?? []))];
  const data = JSON.stringify({ ...segment, topics } satisfies SegmentHeading);
  const heading = encode({ id: '#segment', seq: segment.seq, v: versionOf(format), at: 0, data, batch: [0, 0] });
  return gzipSync([heading, ...records.map((record) => JSON.stringify(record)), ''].join('\n'), { level: 4 });
}

function inflated(bytes: Buffer, finishFlush = constants.Z_FINISH): Buffer {
  try {
    return gunzipSync(bytes, { finishFlush });
  } catch {
    return Buffer.alloc(0);
  }
}

function headingIn(text: Buffer, format: Format): SegmentHeading | undefined {
  const [first] = linesOf(text);
  const record = first && decode(first.line);
  if (record) requireReadable(format, record.v);
  return record && JSON.parse(String(record.data));
}

/** Inflates only the start of the file, if that holds the heading. */
export const headingOf = (bytes: Buffer, format: Format) =>
  headingIn(inflated(bytes.subarray(0, 2048), constants.Z_SYNC_FLUSH), format) ?? headingIn(inflated(bytes), format);

/** Undefined if the file is damaged. */
export function decodeSegment(bytes: Buffer, format: Format): Segment | undefined {
  const text = inflated(bytes);
  const heading = headingIn(text, format);
  if (!heading) return undefined;
  const records = [...linesOf(text)].slice(1).map(({ line }): StoredRecord => JSON.parse(line.toString()));
  return { after: heading.after, seq: heading.seq, losses: heading.losses, records };
}

/**
 * The segments' files, from number `first` on. A `Disk` can neither list nor delete, so the files end at the first one
 * past `known` that is missing or empty.
 */
export function* segmentFiles(disk: Disk, known = 0, first = 1): Iterable<{ number: number; bytes: Buffer }> {
  for (let number = first; ; number++) {
    const bytes = disk.read(segmentFile(number));
    if (bytes?.length) yield { number, bytes };
    else if (number > known) return;
  }
}
