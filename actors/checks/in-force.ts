import { checksIn, checksInForce, type Task } from '../../plan/plan.js';
import type { RepoContext } from '../repo-context.js';

/** The plan's checks and the task's own, as far as they apply now. */
export const checksFor = ({ plan, landedAs }: RepoContext, task: Task) => [
  ...checksIn(plan),
  ...checksInForce(task, (id) => landedAs(id) !== undefined),
];
