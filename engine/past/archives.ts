import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { namesIn } from '../../actors/files.js';
import type { Repository } from '../../actors/git/git.js';
import { folderDisk } from '../../persistence/disk.js';
import { Refusal } from '../../plan/refusal.js';
import { markFile } from '../locate/custom-store.js';
import { type RunLocation, storedOrigin } from '../locate/run-location.js';
import { runsFolderOf } from '../locate/runs-folder.js';
import { storedPlan } from '../locate/stored-plan.js';
import { Functions } from '../runtime/functions.js';

/** A run that was set aside. Its id is the run's name and the time, such as `work-20260301-093000-123`. */
export interface Archive {
  id: string;
  name: string;
  at: number;
  folder: string;
}

/** Written when all work is in its base, and archived with the run. */
export const endFile = 'finished.json';

export const archiveIdOf = (name: string, time: Date) =>
  `${name}-${time.toISOString().replace(/[-:Z]/g, '').replace(/[T.]/g, '-')}`;

function parseArchiveId(id: string): Pick<Archive, 'id' | 'name' | 'at'> | undefined {
  const [, name, ...time] = /^(.+)-(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-(\d{3})$/.exec(id) ?? [];
  const [year = 0, month = 1, ...rest] = time.map(Number);
  return name === undefined ? undefined : { id, name, at: Date.UTC(year, month - 1, ...rest) };
}

export const archivesFolderOf = ({ repository }: Pick<RunLocation, 'repository'>) =>
  join(runsFolderOf(repository), '.archive');

/** The repository's archives, oldest first. With a `name`, only those of that run. */
export function archivesOf(location: Pick<RunLocation, 'repository'> & { name?: string }): Archive[] {
  const root = archivesFolderOf(location);
  return namesIn(root)
    .flatMap((id) => parseArchiveId(id) ?? [])
    .filter(({ name }) => name === (location.name ?? name))
    .map((archive) => ({ ...archive, folder: join(root, archive.id) }))
    .sort((a, b) => a.at - b.at);
}

/** The run that is stored in this folder, archived or not, with the plan that it last worked from. */
export function locationOfFolder(repository: Repository, folder: string): RunLocation {
  const past = dirname(folder) === archivesFolderOf({ repository }) ? parseArchiveId(basename(folder)) : undefined;
  const name = past?.name ?? basename(folder);
  const origin = storedOrigin(folder) ?? { source: null, text: null, stateHome: '' };
  return {
    repository,
    name,
    folder,
    origin,
    functions: new Functions(),
    planFolder: origin.source === null ? repository.root : dirname(resolve(repository.root, origin.source)),
    locks: join(dirname(folder), '.locks', basename(folder)),
    isUnchanged: true,
    async plan() {
      const stored = storedPlan(folder);
      if (stored) return stored;
      const remedy = 'Run it with its plan file, which stores the plan anew.';
      throw new Refusal('state', `The plan that is stored in ${folder} is missing or damaged.`, remedy);
    },
    archive: past && { id: past.id, at: past.at, state: existsSync(join(folder, endFile)) ? 'finished' : 'aborted' },
    // Archiving has moved a program's own store into the folder.
    store: past && existsSync(join(folder, markFile)) ? folderDisk(folder) : undefined,
  };
}
