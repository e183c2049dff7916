import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findRepository } from '../../actors/git/repository.js';
import { nearestRemedy } from '../../plan/nearest.js';
import { Refusal } from '../../plan/refusal.js';
import { barrierNamed } from '../../plan/waves.js';
import type { RunLocation } from '../locate/run-location.js';
import { folderOfRun } from '../locate/runs-folder.js';
import { storedPlan } from '../locate/stored-plan.js';
import { readStored } from '../observe/stored-run.js';
import type { View } from '../read/model.js';
import { archivesOf, locationOfFolder } from './archives.js';

/** The run that `history` lists under this id. */
export async function locateById(repo: string, id: string): Promise<RunLocation> {
  const repository = await findRepository(resolve(repo));
  const archives = archivesOf({ repository });
  const open = folderOfRun(repository, id);
  const folder =
    archives.find((each) => each.id === id)?.folder ?? (/^[^./][^/]*$/.test(id) && existsSync(open) && open);
  if (folder) return locationOfFolder(repository, folder);
  const remedy = nearestRemedy(
    id,
    archives.map((each) => each.id),
    'List them: ashore history',
  );
  throw new Refusal('usage', `This repository has no run "${id}".`, remedy);
}

/** The run itself, or until it has started the last one of its name. */
export function orLastArchive(location: RunLocation): RunLocation {
  const last = existsSync(location.folder) ? undefined : archivesOf(location).at(-1);
  return last ? locationOfFolder(location.repository, last.folder) : location;
}

/** Whether the task's story was made in this run, and was not only found in git. */
function hasStoryOf({ tasks }: View, task: string): boolean {
  const context = tasks.get(task)?.context;
  return context !== undefined && (context.step > 0 || context.commit === null);
}

/** The run that has the story of a task or a wave: this one, or the last archived one that worked on it. */
export function holderOf(location: RunLocation, view: View, task: string): RunLocation {
  const plan = storedPlan(location.folder);
  const isToCome = plan?.tasks.some(({ id }) => id === task) && !view.tasks.has(task);
  if (location.archive || isToCome || hasStoryOf(view, task) || barrierNamed(plan?.tasks ?? [], task)) return location;
  for (const { folder } of archivesOf(location).reverse()) {
    const tasks = storedPlan(folder)?.tasks ?? [];
    const archived = locationOfFolder(location.repository, folder);
    if (barrierNamed(tasks, task) || hasStoryOf(readStored(archived).view, task)) return archived;
  }
  return location;
}

/** Records name a job's log by the folder that the run had before it was archived. */
export function withMovedPaths<Value>({ archive, repository, name, folder }: RunLocation, value: Value): Value {
  if (!archive) return value;
  const inJson = (path: string) => JSON.stringify(join(path, 'jobs')).slice(1, -1);
  return JSON.parse(JSON.stringify(value).replaceAll(inJson(folderOfRun(repository, name)), () => inJson(folder)));
}
