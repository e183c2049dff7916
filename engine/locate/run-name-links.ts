import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { codeOf, ifThere, namesIn } from '../../actors/files.js';
import type { Repository } from '../../actors/git/repository.js';
import { Refusal } from '../../plan/refusal.js';
import type { RunLocation } from './run-location.js';
import { folderOfRun, runsFolderOf } from './runs-folder.js';

// A run's refs, worktrees and git processes go by its name, so a repository can serve only one run of each name. A run
// whose home is another repository claims the name with a link to its own folder. The link is relative, so that it
// holds when the folder around both repositories is moved or copied.

const linksIn = (repository: Repository) => join(runsFolderOf(repository), '.guests');
const linkOf = ({ repository, name }: Pick<RunLocation, 'repository' | 'name'>) => join(linksIn(repository), name);

/** The folder of the run that has linked this name in the repository. That folder may be gone. */
export function linkedRunOf(location: Pick<RunLocation, 'repository' | 'name'>): string | undefined {
  const link = linkOf(location);
  return ifThere(() => resolve(dirname(link), readlinkSync(link)));
}

export const linkedRunNames = (repository: Repository) => namesIn(linksIn(repository));

/** The checkout that a run's folder belongs to, for a person to recognise. */
export const homeOf = (folder: string) => dirname(dirname(folder)).replace(/\/\.git$/, '');

/** The folder of another run that has this run's name in the repository. */
export function namesakeOf(location: RunLocation): string | undefined {
  const holders = [linkedRunOf(location), folderOfRun(location.repository, location.name)];
  const holder = holders.find((folder) => folder !== undefined && existsSync(folder));
  return holder === location.folder ? undefined : holder;
}

export function requireNoNamesake(location: RunLocation): void {
  const namesake = namesakeOf(location);
  if (!namesake) return;
  throw new Refusal(
    'environment',
    `${location.repository.root} already serves a run named "${location.name}", whose home is ${homeOf(namesake)}.`,
    'Two runs of one name would share their refs there. Give this plan another "name".',
  );
}

/** Claims the run's name in a further repository. The run's own folder must exist. */
export function linkRunName(location: RunLocation): void {
  const had = linkedRunOf(location);
  if (had === location.folder) return;
  requireNoNamesake(location);
  const link = linkOf(location);
  mkdirSync(dirname(link), { recursive: true });
  if (had !== undefined) unlinkRunName(location);
  try {
    symlinkSync(relative(dirname(link), location.folder), link);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') requireNoNamesake(location);
    throw error;
  }
}

export const unlinkRunName = (location: RunLocation) => rmSync(linkOf(location), { force: true });
