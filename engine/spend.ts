import type { Usage } from '../machines/values.js';

/** What one job spent. It is stored under the job's key, so a result that comes twice is counted once. */
export interface Charge {
  /** The task, or the wave, that it was spent on. */
  task: string;
  role: string;
  model: string;
  usage: Usage;
  /** For a program whose figures cover its whole conversation: those figures, to measure the next job from. */
  total?: { conversation: string; usd: number; tokens: number };
}

export const noUsage: Usage = { usd: 0, tokens: 0, unpriced: 0 };

// Rounded, so that ten times 0.1 is 1.
export const dollars = (amount: number) => Math.round(amount * 1e9) / 1e9;

export function addUsage(a: Usage, b: Usage): Usage {
  const estimated = dollars((a.estimated ?? 0) + (b.estimated ?? 0));
  return {
    usd: dollars(a.usd + b.usd),
    tokens: a.tokens + b.tokens,
    unpriced: a.unpriced + b.unpriced,
    ...(estimated > 0 && { estimated }),
  };
}

export type Spent = Usage & Pick<Charge, 'task' | 'role' | 'model'>;

/** The one sum, by task, role and model. */
export function breakdownOf(charges: Iterable<Charge>): Spent[] {
  const rows = new Map<string, Spent>();
  for (const { task, role, model, usage } of charges) {
    const key = `${task} ${role} ${model}`;
    rows.set(key, { task, role, model, ...addUsage(rows.get(key) ?? noUsage, usage) });
  }
  return [...rows.values()];
}
