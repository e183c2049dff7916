import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { findRepository, type Repository } from '../../actors/git/repository.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { locateRun } from '../locate/locate-run.js';
import type { RunLocation } from '../locate/run-location.js';
import { homeOf, linkedRunNames, linkedRunOf } from '../locate/run-name-links.js';
import { folderOfRun, runNamesIn } from '../locate/runs-folder.js';
import { locationOfFolder } from '../past/archives.js';
import type { Status } from '../read/status.js';
import { readAt, statusFor } from './details.js';

export type ListedRun = {
  /** Its plan file, from its home's root. It is null for a plan that was given as an object. */
  plan: string | null;
  /** The repository that holds its state, if that is another one, whose plan has this one among its `repos`. */
  home?: string;
} & (Status | { name: string; state: 'unreadable'; error: { message: string; remedy: string } });

/**
 * Locates the run by its plan file, as `status` does. If that file is gone or names another run, uses the stored plan.
 */
async function locationOf(repository: Repository, folder: string): Promise<RunLocation> {
  const stored = locationOfFolder(repository, folder);
  const { source } = stored.origin;
  const found = source ? await locateRun(repository.root, source).catch(() => undefined) : undefined;
  return found?.folder === folder && found.origin.text !== null ? found : stored;
}

async function describe(folder: string, own?: Repository): Promise<ListedRun> {
  const whence = { plan: null, home: own ? undefined : homeOf(folder) };
  try {
    const repository = own ?? { root: homeOf(folder), commonDir: dirname(dirname(folder)) };
    const location = await locationOf(repository, folder);
    const { status } = statusFor(await readAt(location), 'status');
    return { ...status, ...whence, plan: location.origin.source };
  } catch (error) {
    const remedy = error instanceof Refusal ? error.remedy : `Its state is in ${folder}.`;
    return { name: basename(folder), state: 'unreadable', ...whence, error: { message: messageOf(error), remedy } };
  }
}

/** Every run that works in the repository and is not archived. It needs no plan, takes no lock and writes nothing. */
export async function listRuns({ repo = '.' }: { repo?: string } = {}): Promise<{ root: string; runs: ListedRun[] }> {
  const repository = await findRepository(resolve(repo));
  const linked = linkedRunNames(repository).flatMap((name) => linkedRunOf({ repository, name }) ?? []);
  const listed: ListedRun[] = [];
  for (const name of runNamesIn(repository)) listed.push(await describe(folderOfRun(repository, name), repository));
  for (const folder of linked.sort().filter((each) => existsSync(each))) listed.push(await describe(folder));
  return { root: repository.root, runs: listed };
}
