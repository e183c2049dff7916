import { isLate } from '../../plan/steps.js';
import type { TaskContext } from '../task/context.js';
import type { PlannedStep, StepsContext } from './context.js';

// What the snapshots say of a task's steps. `status` calls this, so the file imports no schema.

/** The role under which a step's spend is charged. */
export const roleOfStep = ({ id }: { id: string }) => `step:${id}`;

/** The commit that the next step runs on. Null until the tip has been read. */
export function commitOfStep({ due, work, landing }: Pick<StepsContext, 'due' | 'work' | 'landing'>): string | null {
  if (!landing) return work?.commit ?? null;
  return due[0]?.at === 'delivered' ? landing.deliveredAs : landing.commit;
}

/** The steps that follow a task's landing. A task that was only found to be done has had them in the run that did it. */
export const lateStepsOf = ({ policy, commit, work }: TaskContext): PlannedStep[] =>
  commit && work ? (policy?.steps?.filter(isLate) ?? []) : [];

/** Names one landing of one task, whatever the task is renamed to. */
export const landingIdOf = (task: string, commit: string | null, formerly: string[] = []) =>
  `${formerly[0] ?? task} ${commit}`;
