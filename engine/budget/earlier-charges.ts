import { basename } from 'node:path';
import type { RunLocation } from '../locate/run-location.js';
import { ledgersOf } from '../past/ledger.js';
import type { DatedCharge } from './caps.js';

/** Gives the charges of the other runs of this name. They are read once, and only if a budget has a period. */
export function earlierChargesOf(location: RunLocation, ledgers = () => ledgersOf(location)): () => DatedCharge[] {
  let known: DatedCharge[] | undefined;
  return () => {
    known ??= ledgers().flatMap(({ id, charges }) => (id === basename(location.folder) ? [] : charges));
    return known;
  };
}
