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

/** The same work may land again after a revert, and that is another landing. */
export const workLandedBy = ({ work, reverted }: TaskContext) =>
  [work?.commit, reverted?.commit ?? []].flat().join(' ');

/** The names of the task's present landing. Either finds it, so that a rewritten branch does not have its steps run again. */
export function landingOf(context: TaskContext): string[] {
  const { name, formerly, commit } = context;
  return commit === null ? [] : [commit, workLandedBy(context)].map((each) => `${formerly?.[0] ?? name} ${each}`);
}

/** The names of the landing that these steps follow. Once they are called off, the same work's next landing has its own. */
export const landingFollowedBy = ({ landing, halt }: Pick<StepsContext, 'landing' | 'halt'>) =>
  landing ? [landing.commit, ...(halt ? [] : [landing.work])].map((each) => `${landing.task} ${each}`) : [];
