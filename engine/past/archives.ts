import { dirname, join } from 'node:path';
import { namesIn } from '../../actors/files.js';
import type { RunLocation } from '../locate/run-location.js';

/** A run that was set aside. Its id is the run's name and the time, such as `work-20260301-093000-123`. */
export interface Archive {
  id: string;
  name: string;
  at: number;
  folder: string;
}

export const archiveIdOf = (name: string, time: Date) =>
  `${name}-${time.toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-')}`;

export function parseArchiveId(id: string): Pick<Archive, 'id' | 'name' | 'at'> | undefined {
  const [, name, ...time] = /^(.+)-(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-(\d{3})$/.exec(id) ?? [];
  const [year = 0, month = 1, ...rest] = time.map(Number);
  return name === undefined ? undefined : { id, name, at: Date.UTC(year, month - 1, ...rest) };
}

export const runsFolderOf = ({ repository }: Pick<RunLocation, 'repository'>) => join(repository.commonDir, 'ashore');

export const archivesFolderOf = (location: Pick<RunLocation, 'repository'>) => join(runsFolderOf(location), '.archive');

/** The repository's archives, oldest first. With a `name`, only those of that run. */
export function archivesOf(location: Pick<RunLocation, 'repository'> & { name?: string }): Archive[] {
  const root = archivesFolderOf(location);
  return namesIn(root)
    .flatMap((id) => parseArchiveId(id) ?? [])
    .filter(({ name }) => name === (location.name ?? name))
    .map((archive) => ({ ...archive, folder: join(root, archive.id) }))
    .sort((a, b) => a.at - b.at);
}

export const archivedBranch = (id: string) => `ashore-archive/${id}`;

/** The archive as a run that can be read. */
export const locationOfArchive = (location: RunLocation, { name, folder }: Archive): RunLocation => ({
  ...location,
  name,
  folder,
  store: undefined,
  held: undefined,
  isUnchanged: true,
  locks: join(dirname(folder), '.no-locks'),
});
