import { resolve } from 'node:path';
import { findRepository } from '../../actors/git/repository.js';
import { nameOfLine } from '../../machines/delivery/line-name.js';
import type { Usage } from '../../machines/values.js';
import { messageOf } from '../../plan/refusal.js';
import { endIn } from '../delivery/finished.js';
import type { Settled } from '../delivery/settle.js';
import { recordIds } from '../format.js';
import type { RunLocation } from '../locate/run-location.js';
import { folderOfRun, runNamesIn } from '../locate/runs-folder.js';
import { isLive, readStored } from '../observe/stored-run.js';
import { withDeparted } from '../read/departed.js';
import { statusOf } from '../read/status.js';
import type { RunState, TaskStatus } from '../read/types.js';
import { branchOfArchive } from './archived-branch.js';
import { archivesOf, locationOfFolder } from './archives.js';

/** Tasks that reached the base together. */
export interface PastDelivery {
  at: string;
  repo?: string;
  /** Such as `main` or `origin/main`, and a commit of it that has the work. */
  base: string;
  commit: string | null;
  tasks: string[];
}

export interface PastRun {
  /** What `--run` takes. A run that is not archived goes by its name. */
  id: string;
  name: string;
  /** An archived run is `finished` or `aborted`. */
  state: RunState | 'finished' | 'aborted' | 'unreadable';
  archivedAt: string | null;
  /** The branch that has its work. */
  branch?: string;
  usage?: Usage;
  tasks: Array<Pick<TaskStatus, 'id' | 'title' | 'state' | 'commit' | 'delivered'>>;
  deliveries: PastDelivery[];
  /** Why it cannot be read. */
  error?: string;
}

const stamp = (at: number) => new Date(at).toISOString();

async function describe(location: RunLocation): Promise<PastRun> {
  const { name, archive, folder } = location;
  const known = { id: archive?.id ?? name, name, archivedAt: archive ? stamp(archive.at) : null };
  try {
    const { view, records } = readStored(location);
    const [plan, end] = [await location.plan(), archive && endIn(folder)];
    const status = statusOf(view, withDeparted(plan, view), { isLive: await isLive(location), archive });
    // Tasks that were only found to be done belong to the run that did them.
    const tasks = status.tasks.filter(({ state, work }) => state !== 'landed' || work !== null);
    const noted = [...(records?.values() ?? [])].flatMap(({ id, at, data }) => {
      if (!id.startsWith(recordIds.arrival)) return [];
      const { line, ...arrival } = data as Settled['arrivals'][number];
      return { ...arrival, at: stamp(at), base: nameOfLine(line) };
    });
    // Format 1 recorded a delivery only in the end of its run.
    const atEnd = (noted.length === 0 && archive ? (end?.arrivals ?? []) : []).map(({ repo, base, checked }) => ({
      ...{ at: stamp(archive?.at ?? 0), repo, base, commit: checked?.commit ?? null },
      tasks: tasks.flatMap((task) => (task.commit && task.repo === repo ? task.id : [])),
    }));
    return {
      ...known,
      state: archive?.state ?? status.state,
      branch: archive ? await branchOfArchive(location.repository, archive.id, plan) : status.branch,
      usage: status.usage,
      tasks: tasks.map(({ id, title, state, commit, delivered }) => ({ id, title, state, commit, delivered })),
      deliveries: [...noted, ...atEnd].sort((a, b) => a.at.localeCompare(b.at)),
    };
  } catch (error) {
    return { ...known, state: 'unreadable', tasks: [], deliveries: [], error: messageOf(error) };
  }
}

/** The repository's runs and their deliveries, newest first. It needs no plan, takes no lock and writes nothing. */
export async function listHistory({
  repo = '.',
  name,
}: {
  repo?: string;
  name?: string;
} = {}): Promise<{ runs: PastRun[] }> {
  const repository = await findRepository(resolve(repo));
  const open = runNamesIn(repository).filter((each) => each === (name ?? each));
  const runs: PastRun[] = [];
  for (const each of open) runs.push(await describe(locationOfFolder(repository, folderOfRun(repository, each))));
  for (const archive of archivesOf({ repository, name }).reverse())
    runs.push(await describe(locationOfFolder(repository, archive.folder)));
  return { runs };
}
