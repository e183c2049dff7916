import { join } from 'node:path';
import { readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import type { AddedTask } from '../../plan/added.js';
import { addedFile } from './run-location.js';

// The tasks that `do` adds are kept in the run's folder, so they are archived with it.

export const addedTasksIn = (folder: string) => readOwnJson<AddedTask[]>(join(folder, addedFile)) ?? [];

/** Adds the task, or replaces the one with its id. The caller holds the run's lock. */
export function keepAddedTask(folder: string, task: AddedTask): Promise<void> {
  const tasks = new Map([...addedTasksIn(folder), task].map((each) => [each.id, each]));
  return replaceJsonDurably(join(folder, addedFile), [...tasks.values()]);
}
