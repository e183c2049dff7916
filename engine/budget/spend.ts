import type { Spend } from '../../machines/execution.js';
import type { Usage } from '../../machines/values.js';

/** What one job spent. It is stored under the job's key, so a result that comes twice is counted once. */
export interface Charge {
  /** The task, or the wave, that it was spent on. */
  task: string;
  role: string;
  model: string;
  usage: Usage;
  /** When it was spent, if that was before the time of its record. */
  at?: number;
  /** For a program whose figures cover its whole conversation: those figures, to measure the next job from. */
  total?: Figures & {
    conversation: string;
    /** What jobs that ended early were charged since, which the next closing figures will include. */
    ahead?: Figures;
  };
}

export type Figures = Pick<Usage, 'usd' | 'tokens'>;
type Reported = Pick<Spend, 'usd' | 'tokens' | 'soFar'>;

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

/** A sum of charges, which knows how much of each conversation it already holds. */
export class Account {
  spent = noUsage;
  readonly #totals = new Map<string, NonNullable<Charge['total']>>();

  count({ usage, total }: Charge): void {
    this.spent = addUsage(this.spent, usage);
    if (total) this.#totals.set(total.conversation, total);
  }

  /** A job's own share of figures that may cover its whole conversation, and that conversation's figures after it. */
  measure({ usd, tokens, soFar }: Reported): Pick<Charge, 'usage' | 'total'> {
    const before = soFar && this.#totals.get(soFar.conversation);
    function part(name: keyof Figures, figure: number | null) {
      const [last, ahead] = [before?.[name] ?? 0, before?.ahead?.[name] ?? 0];
      if (soFar?.isInterim) return { share: figure ?? 0, last, ahead: ahead + (figure ?? 0) };
      if (!figure) return { share: 0, last, ahead };
      // A figure below the last one means that the program has started counting anew.
      // So does a first figure far below it. One a little below may only lack a reply that the program had not saved.
      const isAnew = figure < last || (name === 'usd' && (soFar?.firstUsd ?? last) < last / 2);
      if (!soFar?.[name] || isAnew) return { share: figure, last: figure, ahead: 0 };
      const unpaid = figure - last - ahead;
      return { share: Math.max(0, unpaid), last: figure, ahead: Math.max(0, -unpaid) };
    }
    const [money, count] = [part('usd', usd), part('tokens', tokens)];
    const ahead = money.ahead + count.ahead > 0 ? { ahead: { usd: money.ahead, tokens: count.ahead } } : {};
    return {
      usage: { usd: dollars(money.share), tokens: count.share, unpriced: Number(usd === null) },
      total: soFar && { conversation: soFar.conversation, usd: money.last, tokens: count.last, ...ahead },
    };
  }

  /** Counts a job's spend, and gives the charge to store. */
  charge(task: string, role: string, spend: Spend): Charge {
    const { usage, total } = this.measure(spend);
    const estimated = spend.isEstimate && { estimated: usage.usd };
    const charge = { task, role, model: spend.model, usage: { ...usage, ...estimated }, total };
    this.count(charge);
    return charge;
  }
}

export type Spent = Usage & Pick<Charge, 'task' | 'role' | 'model'>;

/** Sums the charges by task, role and model. */
export function breakdownOf(charges: Iterable<Charge>): Spent[] {
  const rows = new Map<string, Spent>();
  for (const { task, role, model, usage } of charges) {
    const key = `${task} ${role} ${model}`;
    rows.set(key, { task, role, model, ...addUsage(rows.get(key) ?? noUsage, usage) });
  }
  return [...rows.values()];
}
