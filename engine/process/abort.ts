import { existsSync } from 'node:fs';
import { busy, retryWhileBusy } from '../busy.js';
import { locationToArchive } from '../locate/custom-store.js';
import type { RunLocation } from '../locate/run-location.js';
import { storedPlan } from '../locate/stored-plan.js';
import { readRun } from '../observe/stored-run.js';
import { branchOfArchive } from '../past/archived-branch.js';
import { statusOf } from '../read/status.js';
import { archive, requireArchivable } from './archive.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { whoAmI } from './identity.js';
import { withLock } from './lock.js';

export interface Aborted {
  name: string;
  /** The archive's id, for `--run`. It is null if there was no run. */
  id: string | null;
  /** The landed tasks that the base lacks, and the branch that keeps them. */
  undelivered: string[];
  branch: string | null;
  /** The links to its pull requests that may still be open. */
  pullRequests: string[];
}

/** Gives the run up: stops its engine and its jobs, saves their work under refs, frees its worktrees and archives it. */
export async function abort(location: RunLocation, warn: Warn): Promise<Aborted> {
  const nothing = { name: location.name, id: null, undelivered: [], branch: null, pullRequests: [] };
  if (!existsSync(location.folder)) return nothing;
  const plan = storedPlan(location.folder) ?? (await location.plan());
  // A refusal must come before the engine is stopped for nothing.
  await requireArchivable(await locationToArchive(location), plan);
  const by = await whoAmI(location.repository);
  return retryWhileBusy(async () => {
    if (await sendToEngine(location.locks, { type: 'stop', by, why: 'the run is aborted' }, warn))
      throw busy('The engine is still stopping.');
    return withLock(location, 'brief', async () => {
      if (!existsSync(location.folder)) return nothing;
      const read = await readRun(await locationToArchive(location));
      const { tasks, pullRequests = [] } = statusOf(read.view, read.plan, { isLive: false });
      const open = tasks.filter(({ commit, delivered }) => commit && !delivered);
      const id = await archive(location, await location.plan().catch(() => plan), [], by);
      return {
        name: location.name,
        id,
        undelivered: open.map((task) => task.id),
        branch: await branchOfArchive(location.repository, id, plan),
        pullRequests: open.length > 0 ? [...pullRequests, ...open.flatMap(({ delivery }) => delivery?.url ?? [])] : [],
      };
    });
  });
}
