import { hasCap, periodAround } from '../../plan/budget.js';
import type { Plan } from '../../plan/plan.js';
import type { View } from '../read/model.js';
import { settingsIn } from '../read/model.js';
import type { BudgetStatus } from '../read/types.js';
import { budgetOf } from '../runtime/settings.js';
import { spentUnder } from './caps.js';

export const datedChargesIn = ({ charges }: View, now: number) =>
  [...charges.values()].map(({ at = now, task, usage }) => ({ at, task, ...usage }));

/** The run's caps, and what counts towards them in the present period. */
export function budgetStatusOf(plan: Plan, view: View, now = Date.now()): BudgetStatus | undefined {
  const { per, ...caps } = budgetOf(plan, settingsIn(view)());
  if (!per) return hasCap(caps) ? caps : undefined;
  const { from, to } = periodAround(per, now);
  const spent = spentUnder(per, now, datedChargesIn(view, now), view.earlier);
  return { ...caps, per, spent, since: new Date(from).toISOString(), renewsAt: new Date(to).toISOString() };
}
