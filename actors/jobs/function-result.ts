import { inspect } from 'node:util';
import type { JobResult } from './function-job.js';
import type { Figures } from './kept-state.js';

const resultKeys =
  'usage retryAfter subject summary assumptions blocked question verdict findings earlier refutations'.split(' ');

const names = ['usd', 'tokens'] as const;

/** Writes a function's result, as a command would write its own. */
export class FunctionResult {
  /** What earlier jobs of the same state machine have been charged for. The `usage` that it returns includes that. */
  charged: Figures = { usd: 0, tokens: 0 };
  /** What it returned says that it could not do its work. */
  isFailure = false;
  readonly #usage: Partial<Figures> = {};
  #isOpen = true;

  constructor(private readonly write: (result: object, isInterim?: boolean) => void) {}

  readonly spend = (usage: JobResult['usage']): void => {
    const isAmount = (amount: unknown) => amount === undefined || (Number.isFinite(amount) && Number(amount) >= 0);
    if (!names.some((name) => usage?.[name] !== undefined) || !names.every((name) => isAmount(usage?.[name])))
      throw new TypeError(`spend takes { usd, tokens }, each a number from 0 up. It was given ${inspect(usage)}.`);
    if (!this.#isOpen) return;
    for (const name of names)
      if (usage?.[name] !== undefined) this.#usage[name] = (this.#usage[name] ?? 0) + usage[name];
    this.write({ usage: this.#usage }, true);
  };

  /** Stores what the function returned, and gives its exit code. */
  take(value: unknown): number {
    const said = Object.fromEntries(
      Object.entries(Object(value)).filter(([key, item]) => resultKeys.includes(key) && item !== undefined),
    );
    for (const name of names) {
      const total = Object(said.usage)[name];
      if (typeof total === 'number') this.#usage[name] = Math.max(this.#usage[name] ?? 0, total - this.charged[name]);
    }
    this.isFailure = Boolean(said.blocked);
    if (Object.keys(this.#usage).length > 0) said.usage = this.#usage;
    if (Object.keys(said).length > 0) this.write(said);
    return 'retryAfter' in said ? 75 : Number(value === false);
  }

  /** An abandoned function may still report, after its job has been charged. */
  close(): void {
    this.#isOpen = false;
  }
}

/** Any other value fails, since a check that returns 1 or `{ ok: false }` must not pass. */
export function exitOfCheck(value: unknown): number {
  if (value === true || value === undefined) return 0;
  if (value === false) return 1;
  throw `A check must give true, false or nothing. This one gave: ${inspect(value, { depth: 0 }).slice(0, 300)}`;
}
