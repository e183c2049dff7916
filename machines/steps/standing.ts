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

/** Either name finds a landing, so that neither a rename nor a rewritten branch has its steps run again. */
export const namesOfLanding = ({ task, commit, work }: { task: string; commit: string; work?: string }) =>
  [commit, work].map((each) => `${task} ${each}`);

/** The names of the task's present landing. */
export const landingOf = ({ name, formerly, commit, work }: TaskContext) =>
  commit === null ? [] : namesOfLanding({ task: formerly?.[0] ?? name, commit, work: work?.commit });
