import type { Position } from './checkpoint.js';
import type { Disk } from './disk.js';
import { type Format, migrate } from './format.js';
import { decode, linesOf, type StoredRecord } from './record.js';
import { decodeSegment, headingOf, segmentFiles } from './segment.js';
import { journalFile, type Loss, readTailPast, readWholeTail, segmentsBefore, type Tail } from './tail.js';

// Readers take no lock. The owner writes the segments before it empties the tail, so a reader that takes the tail
// first and the segments second misses nothing.

/** The segments past `from`. `needed` is where the tail begins. */
function readSegments(disk: Disk, format: Format, known: number | undefined, from: number, needed: number) {
  const records: StoredRecord[] = [];
  const losses: Loss[] = [];
  let seq = from;
  for (const { bytes } of segmentFiles(disk, known)) {
    const segment = (headingOf(bytes, format)?.seq ?? 0) > seq && decodeSegment(bytes, format);
    if (!segment) continue;
    // The segment before this one may have grown since it was read.
    if (segment.after > seq && seq >= needed) break;
    if (segment.after > seq) losses.push({ seq: segment.after });
    for (const loss of segment.losses) if (loss.seq > seq) losses.push(loss);
    for (const record of segment.records) if (record.seq > seq) records.push(record);
    seq = segment.seq;
  }
  return { records, losses, seq };
}

export interface Journal extends Tail {
  /** The tail still has the position that was asked for. */
  isPlaced: boolean;
  /** A `seq` that the journal has held. If the tail ends before it, the tail was cut. */
  reach: number;
}

/** The journal past a position, or all of it. Segments are read only if the tail does not go back that far. */
export function readJournal(disk: Disk, format: Format, from: Position | undefined): Journal {
  const placed = from && readTailPast(disk, format, from);
  if (placed) return { ...placed, isPlaced: true, reach: 0 };

  const { heading, bytes: _, ...tail } = readWholeTail(disk, format);
  const known = from?.seq ?? 0;
  const start = heading?.seq ?? (tail.records[0]?.seq ?? Number.POSITIVE_INFINITY) - 1;
  const closed =
    heading && heading.seq <= known
      ? { records: [], losses: [], seq: known }
      : readSegments(disk, format, heading?.segments, known, start);
  const isNew = ({ seq }: { seq: number }) => seq > closed.seq;
  // Segments may have overtaken a tail that was read before them. That cannot explain a tail with nothing in it.
  const isOvertaken = closed.seq > Math.max(known, tail.position.seq) && (heading || tail.records.length > 0);
  return {
    ...tail,
    records: [...closed.records, ...tail.records.filter(isNew)],
    losses: [...closed.losses, ...[...(heading ? [{ seq: heading.seq }] : []), ...tail.losses].filter(isNew)],
    position: isOvertaken ? { seq: closed.seq, offset: tail.position.offset } : tail.position,
    isPlaced: false,
    reach: closed.seq,
  };
}

/** Every record past `from` that the journal has kept, oldest first. `position` is where to go on reading. */
export function readHistory(disk: Disk, format: Format, from: Position = { seq: 0, offset: 0 }) {
  const { records, position, reach, losses } = readJournal(disk, format, from);
  return {
    isWhole: losses.length === 0,
    records: records.map((record) => migrate(format, record)),
    position: { ...position, seq: Math.max(position.seq, reach) },
  };
}

/** The id of a line of the tail, which spares parsing the rest. */
const idIn = (line: Buffer) => line.toString('utf8', line.indexOf('"id":"') + 6, line.indexOf('","seq":'));

/** The records of some topics, oldest first. A segment that has none of them is not inflated. */
export function readTopics(
  disk: Disk,
  format: Format,
  topics: ReadonlySet<string>,
  onGap?: () => void,
): StoredRecord[] {
  const isWanted = (id: string) => topics.has(format.history?.topicOf(id) ?? id);
  const tail = disk.read(journalFile) ?? Buffer.alloc(0);
  const records = new Map<number, StoredRecord>();
  const take = (record: StoredRecord | undefined) => {
    if (record && isWanted(record.id)) records.set(record.seq, migrate(format, record));
  };
  const known = segmentsBefore(tail, format) ?? 0;
  let sound = 0;
  for (const { number, bytes } of segmentFiles(disk, known)) {
    const hasTopic = headingOf(bytes, format)?.topics.some((topic) => topics.has(topic));
    const segment = hasTopic && decodeSegment(bytes, format);
    if (segment) segment.records.forEach(take);
    if (segment !== undefined && number <= known) sound++;
  }
  if (sound < known) onGap?.();
  for (const { line } of linesOf(tail)) if (isWanted(idIn(line))) take(decode(line));
  return [...records.values()].sort((a, b) => a.seq - b.seq);
}
