import type { TaskContext } from '../../machines/task/context.js';
import { withFollowUps } from '../../machines/task/follow-up.js';
import { withSyncs } from '../../machines/task/sync.js';
import type { WaveContext } from '../../machines/wave/context.js';
import { withFixes } from '../../machines/wave/fixes.js';
import type { Plan } from '../../plan/plan.js';
import { type Listing, withEntries } from '../source/listings.js';

/** The records that a run's own tasks follow from. */
export interface OwnTaskSources {
  entries: ReadonlyMap<string, Listing>;
  waves: ReadonlyMap<string, { context: WaveContext }>;
  tasks: ReadonlyMap<string, { context: TaskContext }>;
}

/** The plan with the tasks that the run has added to it: its source's, wave reviews' fixes, syncs and follow-ups. */
export function withOwnTasks(plan: Plan, { entries, waves, tasks }: OwnTaskSources): Plan {
  const fixed = withFixes(withEntries(plan, entries.values()), waves.values());
  const followUps = [...tasks.values()].flatMap(({ context }) => (context.round ? context : []));
  return withFollowUps(
    withSyncs(fixed, (name) => tasks.get(name)?.context),
    followUps,
  );
}
