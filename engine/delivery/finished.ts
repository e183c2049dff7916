import { join } from 'node:path';
import { readOwnJson } from '../../actors/files.js';
import type { Finishing } from '../../machines/finish/context.js';
import type { Plan } from '../../plan/plan.js';
import type { RunLocation } from '../locate/run-location.js';
import { storedPlan } from '../locate/stored-plan.js';
import { archivesOf, endFile } from '../past/archives.js';
import { jobDigest } from '../runtime/policy.js';

export type End = Finishing & { tips: Array<string | null> };

export const endIn = (folder: string) => readOwnJson<End>(join(folder, endFile));

/** Whether the last run of this name was finished, and had every task of this plan. */
export function wasFinishedWith(location: RunLocation, { tasks }: Plan): boolean {
  const last = archivesOf(location).at(-1);
  if (!last || !endIn(last.folder)) return false;
  const done = new Map(storedPlan(last.folder)?.tasks.map((task) => [task.id, jobDigest(task)]));
  return tasks.every((task) => done.get(task.id) === jobDigest(task));
}
