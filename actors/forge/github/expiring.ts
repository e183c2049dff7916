/** Answers that are kept for `lifetime` milliseconds. A failure is not kept. */
export class Expiring<Value> {
  readonly #kept = new Map<string, { value: Promise<Value>; until: number }>();

  constructor(readonly lifetime: number) {}

  get(key: string, read: () => Promise<Value>): Promise<Value> {
    const now = Date.now();
    for (const [each, { until }] of this.#kept) if (until <= now) this.#kept.delete(each);
    const known = this.#kept.get(key);
    if (known) return known.value;
    const value = read();
    this.#kept.set(key, { value, until: now + this.lifetime });
    value.catch(() => this.forget(key));
    return value;
  }

  forget(key: string): void {
    this.#kept.delete(key);
  }
}
