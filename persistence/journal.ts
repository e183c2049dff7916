import type { Adapter } from 'lowdb';
import { CheckpointLines, checkpointFile, encodeCheckpoint, type Position } from './checkpoint.js';
import { compactTail, keepLatest, type Limits } from './compaction.js';
import type { Disk } from './disk.js';
import { type Format, versionOf } from './format.js';
import { noteHighWaterMark } from './high-water-mark.js';
import { load } from './load.js';
import { encode, type StoredRecord } from './record.js';
import { encodeSegment, segmentFile } from './segment.js';
import { encodeHeading, journalFile, type Loss, lineBreak, readWholeTail } from './tail.js';

export type Records = Map<string, StoredRecord>;

export interface Change {
  id: string;
  data: unknown;
  cause?: unknown;
  at: number;
}

/**
 * Makes the files of an empty store. Without them, emptiness could not be told from damage. Its records are numbered from
 * `after` on, as if an empty segment held those up to there.
 */
export async function createJournal(disk: Disk, format: Format, after = 0): Promise<void> {
  const heading = after > 0 ? encodeHeading({ seq: after, offset: 0 }, 1, format) : undefined;
  if (heading)
    await disk.replace(segmentFile(1), encodeSegment({ after: 0, seq: after, records: [], losses: [] }, format));
  if (heading) await disk.replace(journalFile, heading);
  await disk.replace(checkpointFile, encodeCheckpoint([], { seq: after, offset: heading?.length ?? 0 }, format));
}

/** Whether the tail is empty, or as `createJournal` left it. A heading that follows a record has its id. */
export function isUnwritten(disk: Disk, format: Format): boolean {
  const { bytes, heading } = readWholeTail(disk, format);
  return heading?.id === undefined && bytes.length === (heading?.offset ?? 0);
}

/**
 * A lowdb adapter that appends what changed, where lowdb's own would rewrite everything and sync nothing.
 * Only the owner of the folder may use it, and one write must end before the next begins.
 */
export class JournalAdapter implements Adapter<Records> {
  losses: Loss[] = [];
  /** The records of the last write. */
  written: StoredRecord[] = [];
  readonly #lines: CheckpointLines;
  #staged: Change[] = [];
  #position: Position = { seq: 0, offset: 0 };
  #checkpoint = { seq: -1, dueAt: 0 };
  #hasOpenLosses = false;

  constructor(
    private readonly disk: Disk,
    private readonly format: Format,
    private readonly limits: Limits,
  ) {
    this.#lines = new CheckpointLines(format, limits.wholeRecords);
  }

  stage(change: Change): void {
    this.#staged.push(change);
  }

  get hasStaged(): boolean {
    return this.#staged.length > 0;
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
      this.#checkpoint = { seq: -1, dueAt: this.#dueAfter(0) };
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

  /**
   * A checkpoint is due once the journal has grown by a third of the last one's size. That keeps the total cost linear,
   * and what a reader must replay short. A store with no history has no reader but its owner, and waits for the whole.
   */
  #dueAfter(size: number): number {
    return this.#position.offset + Math.max(this.limits.tailBytes / 2, this.format.history ? size / 3 : size);
  }

  /**
   * Writes a checkpoint, and closes the tail if it is long. The checkpoint comes first, so no opening needs a segment,
   * and the tail is emptied last, so a crash at any point leaves every record in two places.
   */
  async checkpoint(records: Records): Promise<void> {
    // A checkpoint hides the losses before it, and the next owner must find those that this one has not dealt with.
    if (this.#hasOpenLosses || this.#checkpoint.seq === this.#position.seq) return;
    const lines = this.#lines.of(records.values());
    const { disk, format, limits } = this;
    const isClosing = this.#position.offset >= limits.tailBytes;
    const offset = isClosing ? encodeHeading(this.#position, 0, format).length : this.#position.offset;
    const position = { ...this.#position, offset };
    const bytes = encodeCheckpoint(lines, position, format);
    // A key that is forgotten meanwhile is still in this checkpoint.
    const live = new Map(isClosing ? records : []);
    await disk.replace(checkpointFile, bytes);
    if (isClosing) {
      const segments = format.history
        ? await compactTail(disk, format, position, live, limits)
        : await keepLatest(disk, format, position, live, this.losses.length > 0);
      await disk.replace(journalFile, encodeHeading(position, segments, format));
    }
    this.#position = position;
    this.#checkpoint = { seq: position.seq, dueAt: this.#dueAfter(bytes.length) };
  }
}
