import type { Adapter } from 'lowdb';
import { checkpointFile, encodeCheckpoint, type Position } from './checkpoint.js';
import type { Disk } from './disk.js';
import { type Format, versionOf } from './format.js';
import { noteHighWaterMark } from './high-water-mark.js';
import { journalFile, type Loss, lineBreak, load } from './load.js';
import { encode, type StoredRecord } from './record.js';

export type Records = Map<string, StoredRecord>;

export interface Change {
  id: string;
  data: unknown;
  cause?: unknown;
  at: number;
}

/**
 * A checkpoint is due once the journal has grown by a third of the checkpoint's own size. That keeps the total cost
 * linear, and what a reader must replay short.
 */
const leastGrowth = 256 * 1024;

/** Makes the files of an empty store. Without them, emptiness could not be told from damage. */
export async function createJournal(disk: Disk, format: Format): Promise<void> {
  await disk.replace(checkpointFile, encodeCheckpoint([], { seq: 0, offset: 0 }, format));
}

/**
 * A lowdb adapter that appends what changed, where lowdb's own would rewrite everything and sync nothing.
 * Only the owner of the folder may use it, and one write must end before the next begins.
 */
export class JournalAdapter implements Adapter<Records> {
  losses: Loss[] = [];
  /** The records of the last write. */
  written: StoredRecord[] = [];
  /** Each record's line, once a checkpoint has had it. That spares encoding it again, and lies outside V8's heap. */
  readonly #lines = new WeakMap<StoredRecord, Buffer>();
  #staged: Change[] = [];
  #position: Position = { seq: 0, offset: 0 };
  #checkpoint = { seq: -1, dueAt: 0 };
  #hasOpenLosses = false;

  constructor(
    private readonly disk: Disk,
    private readonly format: Format,
  ) {}

  stage(change: Change): void {
    this.#staged.push(change);
  }

  acceptLosses(): void {
    this.#hasOpenLosses = false;
  }

  async read(): Promise<Records> {
    const { records, position, torn, lacksBreak, losses, checkpoint } = load(this.disk, this.format);
    const damaged = checkpoint === 'damaged' && this.disk.read(checkpointFile);
    if (damaged && damaged.length > 0) await this.disk.replace(`damaged-${position.seq}-${checkpointFile}`, damaged);
    if (torn.length > 0) await this.disk.replace(`torn-${position.seq}-${journalFile}`, torn);
    if (lacksBreak) await this.disk.append(journalFile, lineBreak);
    // This also syncs a batch that the last owner wrote and was killed before syncing. We are about to act on it.
    await this.disk.truncate(journalFile, position.offset);
    this.losses = losses;
    this.#hasOpenLosses = losses.length > 0;
    this.#position = position;
    if (checkpoint === 'sound' && position.seq > 0 && losses.length === 0)
      this.#checkpoint = { seq: -1, dueAt: position.offset + leastGrowth };
    return records;
  }

  async write(records: Records): Promise<void> {
    const changes = this.#staged;
    this.#staged = [];
    const before = this.#position;
    const batch: [number, number] = [before.seq + 1, before.seq + changes.length];
    const v = versionOf(this.format);
    const written = changes.map(({ id, at, cause, data }, index) => {
      const after = changes[index - 1]?.id ?? before.id;
      return { id, seq: batch[0] + index, v, at, batch, after, cause, data };
    });
    const bytes = Buffer.from(written.map((record) => `${encode(record)}\n`).join(''));
    noteHighWaterMark(this.disk, before.seq);
    await this.disk.append(journalFile, bytes);

    for (const record of written) records.set(record.id, record);
    this.written = written;
    this.#position = { seq: batch[1], id: written.at(-1)?.id, offset: before.offset + bytes.length };
    if (this.#position.offset >= this.#checkpoint.dueAt) await this.checkpoint(records);
  }

  #lineOf(record: StoredRecord): Buffer {
    const line = this.#lines.get(record) ?? Buffer.from(encode(record));
    this.#lines.set(record, line);
    return line;
  }

  async checkpoint(records: Records): Promise<void> {
    // A checkpoint hides the losses before it, and the next owner must find those that this one has not dealt with.
    if (this.#hasOpenLosses || this.#checkpoint.seq === this.#position.seq) return;
    const lines = Array.from(records.values(), (record) => this.#lineOf(record));
    const bytes = encodeCheckpoint(lines, this.#position, this.format);
    await this.disk.replace(checkpointFile, bytes);
    this.#checkpoint = {
      seq: this.#position.seq,
      dueAt: this.#position.offset + Math.max(leastGrowth, Math.ceil(bytes.length / 3)),
    };
  }
}
