import type { Status } from '../../engine/read/status.js';

/** Such as "Spent this week: $4.20 of $20.00". A budget with no period needs no line: the headline has its sum. */
export function periodLines({ budget }: Status): string[] {
  if (!budget?.per || !budget.spent) return [];
  const { per, spent, usd, tokens } = budget;
  const count = (figure: number) => figure.toLocaleString('en');
  const parts = [
    `$${spent.usd.toFixed(2)}${usd === undefined ? '' : ` of $${usd.toFixed(2)}`}`,
    ...(tokens === undefined ? [] : [`${count(spent.tokens)} of ${count(tokens)} tokens`]),
  ];
  return [`Spent ${per === 'day' ? 'today' : `this ${per}`}: ${parts.join(', ')}`];
}
