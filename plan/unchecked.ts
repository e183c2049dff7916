import { isDriven } from './agents.js';
import { authorsOf } from './isolation.js';
import type { Check, Plan, Task } from './plan.js';

/** The plan's checks in the task's repository, and the task's own. */
export const checksOver = (plan: Plan, { repo = '', verify }: Task): Check[] => [
  ...(plan.repos?.[repo]?.verify ?? plan.verify),
  ...verify,
];

export const isReviewed = ({ waveReview }: Plan, { review, wave }: Task) =>
  Boolean(review?.by?.length || (wave !== undefined && waveReview?.by?.length));

/** The tasks whose work by a built-in or ACP agent nothing would judge, although the plan does not say `verify: none`. */
export const uncheckedByAccident = (plan: Plan) =>
  plan.tasks.filter(
    (task) => checksOver(plan, task).length === 0 && !isReviewed(plan, task) && authorsOf(plan, [task]).some(isDriven),
  );
