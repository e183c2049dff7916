import type { Position } from './checkpoint.js';
import type { Disk } from './disk.js';
import { type Format, migrate } from './format.js';
import type { StoredRecord } from './record.js';
import { decodeSegment, encodeSegment, type Segment, segmentFile, segmentFiles } from './segment.js';
import { journalFile, readWholeTail } from './tail.js';

export interface Limits {
  /** A checkpoint closes a tail that has this many bytes. */
  tailBytes: number;
  /** The last segment takes in further tails until it has this many records. */
  segmentRecords: number;
  /** A checkpoint has this many records of one shape whole, and further ones as their difference from a model. */
  wholeRecords: number;
}

export const usualLimits: Limits = { tailBytes: 512 * 1024, segmentRecords: 1000, wholeRecords: 50 };

type Keys = Pick<ReadonlySet<string>, 'has'>;

/**
 * Keeps whole the last record of each key that is `live`, which is all that recovery could need from these records.
 * A forgotten key keeps a last record too, so that an earlier segment does not bring it back.
 */
function compacted(records: StoredRecord[], live: Keys, format: Format): StoredRecord[] {
  const last = new Map(records.map((record) => [record.id, record]));
  return records.flatMap((record) => {
    const isLast = last.get(record.id) === record;
    if (record.isSummary || (isLast && live.has(record.id))) return record;
    const current = migrate(format, record);
    const data = format.history?.summarise(current);
    return data === undefined && !isLast ? [] : { ...current, data: data ?? null, isSummary: true };
  });
}

/** Cuts between batches, into parts of which all but the last have at least `size` records. */
function* partsOf({ after, seq, records, losses }: Segment, size: number): Iterable<Segment> {
  let part: Segment = { after, seq, records: [], losses };
  for (const record of records) {
    const end = record.batch[0] - 1;
    if (part.records.length >= size && (part.records.at(-1)?.seq ?? 0) <= end) {
      yield { ...part, seq: end, losses: part.losses.filter((loss) => loss.seq <= end) };
      part = { after: end, seq, records: [], losses: part.losses.filter((loss) => loss.seq > end) };
    }
    part.records.push(record);
  }
  yield part;
}

/**
 * Copies the tail into segments, and returns the number of the last. The tail stays as it is, and a second call after
 * a crash adds only what the segments lack.
 */
export async function compactTail(disk: Disk, format: Format, { seq }: Position, live: Keys, limits: Limits) {
  const tail = readWholeTail(disk, format);
  const { segments: known = 0, seq: start = 0 } = tail.heading ?? {};
  const file = [...segmentFiles(disk, known, Math.max(1, known))].at(-1);
  const last = file && decodeSegment(file.bytes, format);
  const after = Math.max(start, last?.seq ?? 0);
  const isNew = (each: { seq: number }) => each.seq > after;
  const losses = [...tail.losses, ...(tail.position.seq < seq ? [{ seq }] : [])].filter(isNew);
  if (tail.losses.some(isNew)) await disk.replace(`damaged-${seq}-${journalFile}`, tail.bytes);

  // Most of a tail may be dropped, and a file for each would then hold next to nothing.
  const reopened = last?.seq === after && last.records.length < limits.segmentRecords ? last : undefined;
  const whole = {
    after: reopened?.after ?? after,
    seq,
    records: [...(reopened?.records ?? []), ...tail.records.filter(isNew)],
    losses: [...(reopened?.losses ?? []), ...losses],
  };
  let number = Math.max(known, file?.number ?? 0) - Number(reopened !== undefined);
  // A part that compaction has shrunk is joined to the next, so the limit counts the records that are kept.
  let short: Segment | undefined;
  for (const part of partsOf(whole, limits.segmentRecords)) {
    const records = compacted([...(short?.records ?? []), ...part.records], live, format);
    const losses = [...(short?.losses ?? []), ...part.losses];
    const segment = { after: short?.after ?? part.after, seq: part.seq, records, losses };
    short = records.length < limits.segmentRecords && part.seq < seq ? segment : undefined;
    if (!short) await disk.replace(segmentFile(++number), encodeSegment(segment, format));
  }
  return number;
}

/**
 * For a format that wants no history: its one segment is a second copy of the checkpoint's records, so the folder is
 * bounded by what is live. Returns the number of that segment.
 */
export async function keepLatest(
  disk: Disk,
  format: Format,
  { seq }: Position,
  live: Map<string, StoredRecord>,
  hadLosses: boolean,
) {
  const tail = hadLosses ? readWholeTail(disk, format) : undefined;
  if (tail?.losses.length) await disk.replace(`damaged-${seq}-${journalFile}`, tail.bytes);
  const records = [...live.values()].sort((a, b) => a.seq - b.seq);
  await disk.replace(segmentFile(1), encodeSegment({ after: 0, seq, records, losses: [] }, format));
  return 1;
}
