import { migrate } from '../../persistence/format.js';
import { journalFile } from '../../persistence/load.js';
import { decode, linesOf, type StoredRecord } from '../../persistence/record.js';
import { format, recordIds } from '../format.js';
import { diskOf } from '../locate/custom-store.js';
import type { RunLocation } from '../locate/run-location.js';

/**
 * The records of one task or wave, under any of its ids, and of the machines that it started, with the lists of checks, up to `lastSeq`.
 * Only their lines are parsed, which in a large run is a thousandth of the journal.
 */
export function historyOfOwner(location: RunLocation, ids: string[], lastSeq: number): StoredRecord[] {
  const records: StoredRecord[] = [];
  const marks = [...ids.flatMap((id) => [`/${id}"`, `/${id}/`]), `"${recordIds.list}`].map((mark) => Buffer.from(mark));
  for (const { line } of linesOf(diskOf(location).read(journalFile) ?? Buffer.alloc(0))) {
    const head = line.subarray(0, line.indexOf(',"seq":') + 1);
    const record = marks.some((mark) => head.includes(mark)) ? decode(line) : undefined;
    if (record && record.seq <= lastSeq) records.push(migrate(format, record));
  }
  return records;
}
