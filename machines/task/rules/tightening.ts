import type { ReviewPolicy } from '../../review/context.js';
import type { Policy, TaskContext, Update } from '../context.js';

// Work that has passed a gate passes it again if the plan asks more of it before it lands.

const thresholds: Array<ReviewPolicy['threshold']> = ['none', 'P0', 'P1', 'P2', 'P3'];

/** One reviewer in place of another asks no more, so a verdict that was paid for stands. */
const asksMore = (was: ReviewPolicy | null, is: ReviewPolicy | null) =>
  is !== null &&
  (was === null ||
    is.by.length > was.by.length ||
    is.lenses.some((lens) => !was.lenses.includes(lens)) ||
    thresholds.indexOf(is.threshold) > thresholds.indexOf(was.threshold));

export function withPolicy({ policy: was, tightened }: TaskContext, policy: Policy): Update {
  if (!was || tightened === 'review') return { policy };
  if (asksMore(was.review, policy.review)) return { policy, tightened: 'review' };
  const hasNewStep = policy.steps?.some(
    ({ id, at, job }) => at === 'accept' && !was.steps?.some((old) => old.id === id && old.job === job),
  );
  return hasNewStep || policy.rules !== was.rules || (policy.approve && !was.approve)
    ? { policy, tightened: 'gates' }
    : { policy };
}

export const atFirstGate = ({ tightened, review }: TaskContext): Update =>
  tightened ? { tightened: undefined, review: tightened === 'review' ? null : review } : {};
