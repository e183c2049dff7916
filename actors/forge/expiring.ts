/** Answers that are kept for `lifetime` milliseconds. A failure is not kept. Beyond `room`, the oldest makes way. */
export class Expiring<Value> {
  readonly #kept = new Map<string, { value: Promise<Value>; until: number }>();

  constructor(
    readonly lifetime = 60_000,
    readonly room = 500,
  ) {}

  get(key: string, read: () => Promise<Value>): Promise<Value> {
    const now = Date.now();
    for (const [each, { until }] of this.#kept) if (until <= now) this.#kept.delete(each);
    const known = this.#kept.get(key);
    if (known) return known.value;
    const value = read();
    this.#kept.set(key, { value, until: now + this.lifetime });
    const [oldest = key] = this.#kept.keys();
    if (this.#kept.size > this.room) this.forget(oldest);
    value.catch(() => this.forget(key));
    return value;
  }

  forget(key: string): void {
    this.#kept.delete(key);
  }
}

/** `read`, with its answer kept for `lifetime` milliseconds. */
export function remembered<Value>(read: () => Promise<Value>, lifetime?: number): () => Promise<Value> {
  const answer = new Expiring<Value>(lifetime);
  return () => answer.get('', read);
}
