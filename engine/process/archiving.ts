import { join } from 'node:path';
import { readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import type { RunLocation } from '../locate/run-location.js';

/** Written before the first ref is moved. From then on the run cannot go on, and can only be archived. */
export interface Archiving {
  /** The archive's. */
  name: string;
  /** The tips that `finish` delivered. A run that is given up has none. */
  delivered: Array<{ repo?: string; commit: string | null }>;
}

const pathOf = ({ folder }: RunLocation) => join(folder, 'archiving.json');

export const begunArchiving = (location: RunLocation) => readOwnJson<Archiving>(pathOf(location));

export const beginArchiving = (location: RunLocation, archiving: Archiving) =>
  replaceJsonDurably(pathOf(location), archiving);
