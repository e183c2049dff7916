import type { Plan } from '../../plan/plan.js';
import type { TaskContext } from '../task/context.js';
import type { DeliveryContext } from './context.js';

export const deliversEachTask = ({ deliver }: Pick<Plan, 'deliver'>) => deliver !== undefined && deliver !== 'branch';

/**
 * Whether the delivery is for the task's present landing. `reconcile` may change a landing's commit, and recovery its
 * step.
 */
export const isDeliveryOf = ({ commit, step }: TaskContext, { landed }: DeliveryContext) =>
  commit !== null && (commit === landed.commit || step === landed.step);
