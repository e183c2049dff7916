import { join } from 'node:path';
import { orUndefined, replaceJsonDurably, textIfThere } from '../../actors/files.js';
import type { KeptTask } from '../../plan/added.js';
import { addedFile } from './run-location.js';

// The tasks that `do` or a program adds are kept in the run's folder, so they are archived with it.

let lastRead: { text: string; tasks: readonly KeptTask[] } | undefined;

/** Cached, because one edit asks several times. */
export function addedTasksIn(folder: string): readonly KeptTask[] {
  const text = textIfThere(join(folder, addedFile)) ?? '[]';
  if (text !== lastRead?.text) lastRead = { text, tasks: orUndefined(() => JSON.parse(text)) ?? [] };
  return lastRead.tasks;
}

export const keepTasks = (folder: string, tasks: KeptTask[]) => replaceJsonDurably(join(folder, addedFile), tasks);

/** Adds the task, or replaces the one with its id. The caller holds the run's lock. */
export function keepAddedTask(folder: string, task: KeptTask): Promise<void> {
  const tasks = new Map([...addedTasksIn(folder), task].map((each) => [each.id, each]));
  return keepTasks(folder, [...tasks.values()]);
}
