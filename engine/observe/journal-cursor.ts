import type { Position } from '../../persistence/checkpoint.js';
import type { Disk } from '../../persistence/disk.js';
import { NewerFormatError } from '../../persistence/format.js';
import { readHistory, readTopics } from '../../persistence/history.js';
import type { StoredRecord } from '../../persistence/record.js';
import { Refusal } from '../../plan/refusal.js';
import { format, recordIds } from '../format.js';
import { diskOf } from '../locate/custom-store.js';
import type { RunLocation } from '../locate/run-location.js';
import { seenOf } from '../read/records.js';

/** State from a newer release is refused before anything is written. */
export function refuseIfNewer(location: RunLocation, error: unknown): never {
  if (!(error instanceof NewerFormatError)) throw error;
  const message = `The run "${location.name}" was stored by a newer ashore (format version ${error.found}; this one reads up to ${error.known}).`;
  throw new Refusal('state', message, 'It was not touched. Upgrade ashore to go on with it.');
}

export function unlessNewer<Result>(location: RunLocation, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    return refuseIfNewer(location, error);
  }
}

/** The one way to read a run's history. It takes no lock, and goes on from where it last stopped. */
export class JournalCursor {
  #position: Position | undefined;

  constructor(
    private readonly source: RunLocation | Disk,
    private readonly warn?: (warning: string) => void,
  ) {}

  readonly #noteGap = () => this.warn?.("Part of the run's journal is damaged, so this history has a gap.");

  #read<Result>(read: (disk: Disk) => Result): Result {
    const { source } = this;
    return 'read' in source ? read(source) : unlessNewer(source, () => read(diskOf(source)));
  }

  /** The records that have been written since the last call, oldest first. */
  next(): StoredRecord[] {
    const { records, position, isWhole } = this.#read((disk) => readHistory(disk, format, this.#position));
    this.#position = position;
    if (!isWhole) this.#noteGap();
    return records;
  }

  upTo(lastSeq: number): StoredRecord[] {
    return this.next().filter(({ seq }) => seq <= lastSeq);
  }

  /** The records of one task or wave under any of its ids, those of the machines that it started, and their lists. */
  ofOwner(ids: string[], lastSeq: number): StoredRecord[] {
    const read = (topics: string[], onGap?: () => void) =>
      this.#read((disk) => readTopics(disk, format, new Set(topics), onGap)).filter(({ seq }) => seq <= lastSeq);
    const own = read(ids, this.#noteGap);
    const lists = own
      .map(seenOf)
      .flatMap((seen) =>
        seen?.kind === 'check' && seen.context.chosen ? recordIds.list + seen.context.chosen.list : [],
      );
    return [...read(lists), ...own].sort((a, b) => a.seq - b.seq);
  }
}
