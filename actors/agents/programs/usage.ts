import { z } from 'zod';

/** Token counts by price class. The classes do not overlap. */
export interface Tokens {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  output: number;
}

/** The usage of one reply, or of several together. */
export interface Use {
  provider?: string;
  model?: string;
  tokens: Tokens;
  /** The price that the program reported. */
  usd?: number;
}

export interface Cost {
  usd: number;
  isEstimate: boolean;
  /** `model` has no known price, so it was priced like `as`. */
  guess?: { model: string; as: string };
}

/** Returns undefined if no price is known. */
export type Pricer = (use: Use) => Cost | undefined;

export const ownPrice: Pricer = ({ usd }) => (usd === undefined ? undefined : { usd, isEstimate: false });

export const count = z.number().nonnegative().catch(0);

export const noTokens: Tokens = { input: 0, cachedInput: 0, cacheWrite: 0, output: 0 };

const combine = (a: Tokens, b: Tokens, by: (a: number, b: number) => number): Tokens => ({
  input: by(a.input, b.input),
  cachedInput: by(a.cachedInput, b.cachedInput),
  cacheWrite: by(a.cacheWrite, b.cacheWrite),
  output: by(a.output, b.output),
});

export const totalOf = ({ input, cachedInput, cacheWrite, output }: Tokens) =>
  input + cachedInput + cacheWrite + output;

/** Keeps a transcript's spend equal to the sum of the counted replies. */
export class UsageCounter {
  readonly #entries = new Map<string | symbol, Use & { cost?: Cost }>();

  constructor(
    private readonly transcript: Partial<Cost> & { tokens: number },
    private readonly price: Pricer = ownPrice,
  ) {}

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** A reply with a repeated id is counted once. */
  count(use: Use, id: string | symbol = Symbol()): void {
    if (totalOf(use.tokens) === 0 && use.usd === undefined) return;
    this.#entries.set(id, { ...use, cost: this.price(use) });
    const costs = [...this.#entries.values()].flatMap(({ cost }) => cost ?? []);
    Object.assign(this.transcript, {
      tokens: totalOf(this.tokens),
      usd: costs.length > 0 ? costs.reduce((sum, { usd }) => sum + usd, 0) : undefined,
      isEstimate: costs.some(({ isEstimate }) => isEstimate),
      guess: costs.find(({ guess }) => guess)?.guess,
    });
  }

  /** Counts the part of a model's final total that its replies did not show. */
  topUp(total: Use): void {
    const seen = [...this.#entries.values()].filter(({ model }) => model === total.model);
    const tokens = seen.reduce((rest, each) => combine(rest, each.tokens, (a, b) => Math.max(0, a - b)), total.tokens);
    this.count({ ...total, tokens });
  }

  /** Replaces everything counted so far with a final total. */
  replace(total: Use): void {
    this.#entries.clear();
    this.count(total);
  }

  get tokens(): Tokens {
    return sumOf([...this.#entries.values()].map(({ tokens }) => tokens));
  }
}

export const sumOf = (parts: Tokens[]) => parts.reduce((sum, each) => combine(sum, each, (a, b) => a + b), noTokens);
