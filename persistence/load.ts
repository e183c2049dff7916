import { checkpointFile, decodeCheckpoint, type Position } from './checkpoint.js';
import type { Disk } from './disk.js';
import { type Format, migrate, versionOf } from './format.js';
import { highWaterMarkOf } from './high-water-mark.js';
import { decode, linesOf, type StoredRecord } from './record.js';

export const journalFile = 'journal.jsonl';
export const lineBreak = Buffer.from('\n');

/** Records that were once valid and can no longer be read. With no id, they may have belonged to any key. */
export interface Loss {
  id?: string;
  /** A key that has a record newer than this has lost only history. */
  seq: number;
}

export interface Loaded {
  records: Map<string, StoredRecord>;
  /** The end of the last whole batch. */
  position: Position;
  /** The bytes after that: a write that was cut short, and so never acted on, or one that is still under way. */
  torn: Buffer;
  /** The journal's last line break was changed. `position` counts a new one, which the owner must add. */
  lacksBreak: boolean;
  losses: Loss[];
  /** `misplaced`: the checkpoint is readable, but the journal no longer has the position that it points at. */
  checkpoint: 'sound' | 'damaged' | 'misplaced';
}

/** The latest record of every key. It only reads, so it needs no lock. */
export function load(disk: Disk, format: Format): Loaded {
  const reach = highWaterMarkOf(disk);
  const checkpoint = decodeCheckpoint(disk.read(checkpointFile) ?? Buffer.alloc(0), format);
  const known = checkpoint.position;
  const tail = known && readPast(disk, known);
  const from = known && tail ? known : { seq: 0, offset: 0 };
  const bytes = tail ?? disk.read(journalFile) ?? Buffer.alloc(0);
  const lacksBreak = hasChangedBreak(bytes);
  const journal = scan(lacksBreak ? Buffer.concat([bytes, lineBreak]) : bytes, from);

  const records = new Map<string, StoredRecord>();
  for (const record of [...checkpoint.records, ...journal.records]) {
    if (record.seq > (records.get(record.id)?.seq ?? 0)) records.set(record.id, record);
  }
  let seq = Math.max(journal.position.seq, known?.seq ?? 0, reach);
  for (const [id, record] of records) {
    if (record.v !== versionOf(format)) records.set(id, migrate(format, record));
    seq = Math.max(seq, record.seq);
  }

  const losses = journal.losses.filter(
    (loss) => loss.seq > (known?.seq ?? 0) && loss.seq > (records.get(loss.id ?? '')?.seq ?? 0),
  );
  // A journal that ends before the checkpoint or its high-water mark was cut by someone else, perhaps with later
  // records. The loss takes up a number, so that it still shows as a gap once more has been written.
  if (seq > journal.position.seq || (!known && seq === 0)) losses.push({ seq: ++seq });
  return {
    records,
    position: { ...journal.position, seq },
    torn: journal.torn,
    lacksBreak,
    losses,
    checkpoint: tail ? 'sound' : known ? 'misplaced' : 'damaged',
  };
}

/** Whether a whole record has another byte in place of its line break. No interrupted write leaves that. */
const hasChangedBreak = (bytes: Buffer) =>
  bytes.at(-1) !== 0 && decode(bytes.subarray(bytes.lastIndexOf(lineBreak) + 1, -1)) !== undefined;

/** A hole is a run of zeros, or the end of one. A lone zero inside a line is a changed byte. */
const hasHole = (line: Buffer) => line[0] === 0 || line.includes('\0\0');

/** Enough to hold the record just before a checkpoint's place, unless that is a very large one. */
const lookBack = 64 * 1024;

/** The journal past a checkpoint, unless an edit has moved what the checkpoint points at. */
function readPast(disk: Disk, { offset, seq }: Position): Buffer | undefined {
  if (offset === 0) return disk.read(journalFile) ?? Buffer.alloc(0);
  const back = Math.min(offset, lookBack);
  const bytes = disk.read(journalFile, offset - back);
  if (bytes?.[back - 1] !== 10) return undefined;
  const before = bytes.subarray(0, back - 1);
  const last = decode(before.subarray(before.lastIndexOf(lineBreak) + 1));
  const [first] = linesOf(bytes.subarray(back));
  const next = first && decode(first.line);
  return (!last || last.seq <= seq) && (!next || next.seq === seq + 1) ? bytes.subarray(back) : undefined;
}

/** Every valid record from `from` on, oldest first. `position` is where to go on reading. */
export function readHistory(disk: Disk, format: Format, from: Position = { seq: 0, offset: 0 }) {
  const { records, position } = scan(disk.read(journalFile, from.offset) ?? Buffer.alloc(0), from);
  return { records: records.map((record) => migrate(format, record)), position };
}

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
