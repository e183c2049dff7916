import type { Position } from './checkpoint.js';
import type { Disk } from './disk.js';
import { type Format, requireReadable, versionOf } from './format.js';
import { decode, encode, linesOf, type StoredRecord } from './record.js';

// The tail is the part of the journal that is still appended to. Once earlier records have moved into segments, its
// first line is a heading that says how far those go.

export const journalFile = 'journal.jsonl';
export const lineBreak = Buffer.from('\n');

/** Records that were once valid and can no longer be read. With no id, they may have belonged to any key. */
export interface Loss {
  id?: string;
  /** A key that has a record newer than this has lost only history. */
  seq: number;
}

export interface Tail {
  records: StoredRecord[];
  losses: Loss[];
  /** The end of the last whole batch. */
  position: Position;
  /** The bytes after that: a write that was cut short, and so never acted on, or one that is still under way. */
  torn: Buffer;
  /** The journal's last line break was changed. `position` counts a new one, which the owner must add. */
  lacksBreak: boolean;
}

const headingId = '#tail';

/** Its length does not depend on `segments`, so a checkpoint can point past it before they are written. */
export function encodeHeading({ seq, id }: Position, segments: number, format: Format): Buffer {
  const data = String(segments).padStart(9, '0');
  return Buffer.from(
    `${encode({ id: headingId, seq, v: versionOf(format), at: 0, data, after: id, batch: [0, 0] })}\n`,
  );
}

function headingIn(bytes: Buffer, format: Format): (Position & { segments: number }) | undefined {
  const [first] = linesOf(bytes);
  const record = first && decode(first.line);
  if (!first || record?.id !== headingId) return undefined;
  requireReadable(format, record.v);
  return { seq: record.seq, id: record.after, offset: first.end, segments: Number(record.data) };
}

/** How many segments there were when this tail began. */
export const segmentsBefore = (tail: Buffer, format: Format) => headingIn(tail, format)?.segments;

/** Whether a whole record has another byte in place of its line break. No interrupted write leaves that. */
const hasChangedBreak = (bytes: Buffer) =>
  bytes.at(-1) !== 0 && decode(bytes.subarray(bytes.lastIndexOf(lineBreak) + 1, -1)) !== undefined;

function mended(found: Buffer) {
  const lacksBreak = hasChangedBreak(found);
  return { lacksBreak, bytes: lacksBreak ? Buffer.concat([found, lineBreak]) : found };
}

export function readWholeTail(disk: Disk, format: Format) {
  const { bytes, lacksBreak } = mended(disk.read(journalFile) ?? Buffer.alloc(0));
  const heading = headingIn(bytes, format);
  const from = { seq: heading?.seq ?? 0, id: heading?.id, offset: heading?.offset ?? 0 };
  return { ...scan(bytes.subarray(from.offset), from), lacksBreak, heading, bytes };
}

/** The tail past a position, unless the tail has been closed or edited, so that the position is no longer there. */
export function readTailPast(disk: Disk, format: Format, from: Position): Tail | undefined {
  const found = from.offset === 0 ? (disk.read(journalFile) ?? Buffer.alloc(0)) : bytesPast(disk, from);
  if (!found || headingIn(found, format)) return undefined;
  const { bytes, lacksBreak } = mended(found);
  return { ...scan(bytes, from), lacksBreak };
}

/** Enough to hold the record just before a position, unless that is a very large one. */
const lookBack = 64 * 1024;

function bytesPast(disk: Disk, { offset, seq }: Position): Buffer | undefined {
  const back = Math.min(offset, lookBack);
  const bytes = disk.read(journalFile, offset - back);
  if (bytes?.[back - 1] !== 10) return undefined;
  const before = bytes.subarray(0, back - 1);
  const last = decode(before.subarray(before.lastIndexOf(lineBreak) + 1));
  const [first] = linesOf(bytes.subarray(back));
  const next = first && decode(first.line);
  const fitsLast = !last || (last.id === headingId ? last.seq === seq : last.seq <= seq);
  return fitsLast && (!next || next.seq === seq + 1) ? bytes.subarray(back) : undefined;
}

/** A hole is a run of zeros, or the end of one. A lone zero inside a line is a changed byte. */
const hasHole = (line: Buffer) => line[0] === 0 || line.includes('\0\0');

interface Batch {
  records: StoredRecord[];
  losses: Loss[];
  /** Pages of a write that was never synced can reach the disk out of order, and leave zeros between them. */
  holed: boolean;
}

function scan(bytes: Buffer, from: Position) {
  const records: StoredRecord[] = [];
  const losses: Loss[] = [];
  let position = from;
  let seq = from.seq;
  let open: Batch = { records: [], losses: [], holed: false };

  const commit = (end: number) => {
    for (const record of open.records) records.push(record);
    for (const loss of open.losses) losses.push(loss);
    const last = records.at(-1);
    position = { seq, id: last?.seq === seq ? last.id : undefined, offset: from.offset + end };
    open = { records: [], losses: [], holed: false };
  };

  for (const { line, end } of linesOf(bytes)) {
    const record = decode(line);
    const isLast = end === bytes.length;
    if (!record) {
      open.holed ||= hasHole(line);
      if (open.holed || bytes.includes(10, end)) continue;
      // The last whole line fails its checksum, and was not cut short, even if a write after it was. It was changed,
      // and may have been acted on.
      open.losses.push({ seq: ++seq });
      commit(end);
    } else if (record.seq > seq) {
      const missing = record.seq - seq - 1;
      if (missing > 0) open.losses.push({ id: missing === 1 ? record.after : undefined, seq: record.seq - 1 });
      seq = record.seq - 1;
      // A batch is written only after the batch before it was synced, so that earlier batch counts, whole or not.
      if (record.batch[0] > position.seq + 1) commit(end - line.length - 1);
      seq = record.seq;
      open.records.push(record);
      if (record.seq === record.batch[1] && !(isLast && open.holed)) commit(end);
    }
  }
  return { records, losses, position, torn: bytes.subarray(position.offset - from.offset) };
}
