/** From the shortest to the longest. */
export const periods = ['day', 'week', 'month'] as const;
export type Period = (typeof periods)[number];

/** The caps on a run or on a task. */
export interface Budget {
  usd?: number;
  tokens?: number;
  /** The caps apply to each such period, and count the earlier runs of the same name too. */
  per?: Period;
}

export const hasCap = ({ usd, tokens }: Budget) => usd !== undefined || tokens !== undefined;

/** The local day, week from Monday, or month that holds this time. It ends just before `to`. */
export function periodAround(per: Period, time: number): { from: number; to: number } {
  const now = new Date(time);
  // Counted on the calendar, since a day on which the clocks change does not have 24 hours.
  const midnight = (day: number, months = 0) => new Date(now.getFullYear(), now.getMonth() + months, day).getTime();
  if (per === 'month') return { from: midnight(1), to: midnight(1, 1) };
  const first = now.getDate() - (per === 'week' ? (now.getDay() + 6) % 7 : 0);
  return { from: midnight(first), to: midnight(first + (per === 'week' ? 7 : 1)) };
}
