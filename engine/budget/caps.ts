import { type Budget, type Period, periodAround } from '../../plan/budget.js';
import { dollars, type Figures } from './spend.js';

/** What a job spent, and when. */
export type DatedCharge = Figures & { at: number; task: string };

export const nothingSpent: Figures = { usd: 0, tokens: 0 };

export const plus = (a: Figures, b: Figures): Figures => ({ usd: dollars(a.usd + b.usd), tokens: a.tokens + b.tokens });

/** The sum that counts towards a cap now. Only a cap with a period counts what `earlier` runs have spent. */
export function spentUnder(
  per: Period | undefined,
  now: number,
  own: readonly DatedCharge[],
  earlier: () => readonly DatedCharge[],
): Figures {
  if (!per) return own.reduce(plus, nothingSpent);
  const { from, to } = periodAround(per, now);
  return [...earlier(), ...own].filter(({ at }) => at >= from && at < to).reduce(plus, nothingSpent);
}

export interface Overrun {
  message: string;
  remedy: string;
  renewsAt?: number;
}

function localMidnight(time: number): string {
  const date = new Date(time);
  const [month, day] = [date.getMonth() + 1, date.getDate()].map((part) => String(part).padStart(2, '0'));
  return `${date.getFullYear()}-${month}-${day} 00:00`;
}

/** Says which cap has been reached, if any has. The budget is the run's, unless a task is given. */
export function overrunOf(
  { usd, tokens, per }: Budget,
  spent: Figures,
  now: number,
  task?: string,
): Overrun | undefined {
  function reached(cap: string, setting: string): Overrun {
    const whose = task === undefined ? 'the' : `${task}'s`;
    const remedy = `ashore set ${task === undefined ? '' : `${task} `}${setting}`;
    if (!per) return { message: `${whose} budget of ${cap} is reached`, remedy };
    const renewsAt = periodAround(per, now).to;
    const message = `${whose} budget of ${cap} a ${per} is reached; agents may go on from ${localMidnight(renewsAt)}`;
    return { message, remedy, renewsAt };
  }
  if (usd !== undefined && spent.usd >= usd)
    return reached(`$${usd.toFixed(2)}`, `budget=${Math.ceil(Math.max(usd * 2, spent.usd + 1))}`);
  if (tokens === undefined || spent.tokens < tokens) return undefined;
  return reached(`${tokens} tokens`, `budget.tokens=${Math.max(tokens, spent.tokens) * 2 || 1_000_000}`);
}

/** The dollars that are left, but never zero or so few as to print with an exponent, which agent programs refuse. */
export const allowanceOf = ({ usd }: Budget, spent: Figures) =>
  usd === undefined ? undefined : Math.max(dollars(usd - spent.usd), 1e-6);
