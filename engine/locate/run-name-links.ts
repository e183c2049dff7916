import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { codeOf, ifThere, namesIn } from '../../actors/files.js';
import type { Repository } from '../../actors/git/repository.js';
import { Refusal } from '../../plan/refusal.js';
import type { Place } from './run-location.js';

// A run's refs, worktrees and git processes go by its name, so a repository can serve only one run of each name. A run
// whose home is elsewhere is its guest, and says so with a link to its own folder. The link is relative, so that it
// holds when the folder around both repositories is moved or copied.

const guestsIn = ({ commonDir }: Repository) => join(commonDir, 'ashore/.guests');
const linkOf = ({ repository, name }: Pick<Place, 'repository' | 'name'>) => join(guestsIn(repository), name);

/** The folder of the guest that has this name in the repository. It may be gone. */
export function guestOf(place: Pick<Place, 'repository' | 'name'>): string | undefined {
  const link = linkOf(place);
  return ifThere(() => resolve(dirname(link), readlinkSync(link)));
}

export const guestNames = (repository: Repository) => namesIn(guestsIn(repository));

/** The checkout that a run's folder belongs to, for a person to recognise. */
export const homeOf = (folder: string) => dirname(dirname(folder)).replace(/\/\.git$/, '');

/** The folder of another run that has this one's name in the place's repository. */
export function rivalOf(place: Place): string | undefined {
  const holders = [guestOf(place), join(place.repository.commonDir, 'ashore', place.name)];
  const holder = holders.find((folder) => folder !== undefined && existsSync(folder));
  return holder === place.folder ? undefined : holder;
}

export function requireNoRival(place: Place): void {
  const rival = rivalOf(place);
  if (!rival) return;
  throw new Refusal(
    'environment',
    `${place.repository.root} already serves a run named "${place.name}", whose home is ${homeOf(rival)}.`,
    'Two runs of one name would share their refs there. Give this plan another "name".',
  );
}

/** Makes the run the guest of its name in the place's repository. Its own folder must exist. */
export function moveIn(place: Place): void {
  const had = guestOf(place);
  if (had === place.folder) return;
  requireNoRival(place);
  const link = linkOf(place);
  mkdirSync(dirname(link), { recursive: true });
  if (had !== undefined) moveOut(place);
  try {
    symlinkSync(relative(dirname(link), place.folder), link);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') requireNoRival(place);
    throw error;
  }
}

export const moveOut = (place: Place) => rmSync(linkOf(place), { force: true });
