import { checkpointFile, decodeCheckpoint } from './checkpoint.js';
import type { Disk } from './disk.js';
import { type Format, migrate, versionOf } from './format.js';
import { highWaterMarkOf } from './high-water-mark.js';
import { readJournal } from './history.js';
import type { StoredRecord } from './record.js';
import type { Tail } from './tail.js';

export type { Loss } from './tail.js';

export interface Loaded extends Omit<Tail, 'records'> {
  records: Map<string, StoredRecord>;
  /** `misplaced`: the checkpoint is readable, but the journal no longer has the position that it points at. */
  checkpoint: 'sound' | 'damaged' | 'misplaced';
}

/** The latest record of every key. It only reads, so it needs no lock. */
export function load(disk: Disk, format: Format): Loaded {
  const reach = highWaterMarkOf(disk);
  const checkpoint = decodeCheckpoint(disk.read(checkpointFile) ?? Buffer.alloc(0), format);
  const known = checkpoint.position;
  const journal = readJournal(disk, format, known);

  const records = new Map<string, StoredRecord>();
  for (const record of [...checkpoint.records, ...journal.records]) {
    if (record.seq > (records.get(record.id)?.seq ?? 0)) records.set(record.id, record);
  }
  const losses = journal.losses.filter(
    (loss) => loss.seq > (known?.seq ?? 0) && loss.seq > (records.get(loss.id ?? '')?.seq ?? 0),
  );
  let seq = Math.max(journal.position.seq, journal.reach, known?.seq ?? 0, reach);
  for (const [id, record] of records) {
    // A key's last record is a summary only if the key was forgotten.
    if (record.isSummary) records.delete(id);
    else if (record.v !== versionOf(format)) records.set(id, migrate(format, record));
    seq = Math.max(seq, record.seq);
  }

  // A journal that ends before the checkpoint or its high-water mark was cut by someone else, perhaps with later
  // records. The loss takes up a number, so that it still shows as a gap once more has been written.
  if (seq > journal.position.seq || (!known && seq === 0)) losses.push({ seq: ++seq });
  return {
    records,
    position: { ...journal.position, seq },
    torn: journal.torn,
    lacksBreak: journal.lacksBreak,
    losses,
    checkpoint: journal.isPlaced ? 'sound' : known ? 'misplaced' : 'damaged',
  };
}
