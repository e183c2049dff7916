import { dirname, join } from 'node:path';
import { namesIn, readOwnJson } from '../../actors/files.js';
import type { Finishing } from '../../machines/finish/context.js';
import type { Plan } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { type RunLocation, storedPlan } from '../locate/run-location.js';
import { jobDigest } from '../runtime/policy.js';

/** Written when all work is in its base, and archived with the run. */
export const endFile = 'finished.json';
export type End = Finishing & { tips: Array<string | null> };

/** How the last run of this name ended, if it was finished, and which tasks of this plan it had. */
export function lastFinished(location: RunLocation): { end: End; had(plan: Plan): string[] } | undefined {
  const archives = join(dirname(location.folder), '.archive');
  const isOurs = (name: string) => name.replace(/-\d{8}-\d{6}-\d{3}$/, '') === location.name;
  const last = namesIn(archives).filter(isOurs).sort().at(-1);
  const end = last && readOwnJson<End>(join(archives, last, endFile));
  if (!end) return undefined;
  const done = new Map(storedPlan(join(archives, last))?.tasks.map((task) => [task.id, jobDigest(task)]));
  return { end, had: ({ tasks }) => tasks.filter((task) => done.get(task.id) === jobDigest(task)).map(({ id }) => id) };
}

/**
 * Warns a new run of agent tasks that the last one had too. A command may be meant to repeat, but an agent costs money.
 */
export function warningOfRepeats(location: RunLocation, plan: Plan): string | undefined {
  const again =
    lastFinished(location)?.had({ ...plan, tasks: plan.tasks.filter(({ run }) => run === undefined) }) ?? [];
  if (again.length === 0) return undefined;
  return `The last run, which was finished, had ${listed(again)} too. This one does that work again, unless you take it out of the plan.`;
}
