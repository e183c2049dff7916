/** Keeps at most `room` values, each for `lifetime` milliseconds. The oldest makes way. */
export class Memory<Value> {
  readonly #kept = new Map<string, { value: Value; until: number }>();

  constructor(
    readonly lifetime = 60_000,
    readonly room = 200,
  ) {}

  get(key: string): Value | undefined {
    const kept = this.#kept.get(key);
    return kept && Date.now() < kept.until ? kept.value : undefined;
  }

  set(key: string, value: Value): Value {
    this.#kept.delete(key);
    this.#kept.set(key, { value, until: Date.now() + this.lifetime });
    const [oldest = key] = this.#kept.keys();
    if (this.#kept.size > this.room) this.#kept.delete(oldest);
    return value;
  }

  async recall(key: string, read: () => Promise<Value>): Promise<Value> {
    return this.get(key) ?? this.set(key, await read());
  }
}

/** `read`, with its result kept for `lifetime` milliseconds. A failure is not kept. */
export function remembered<Value>(read: () => Promise<Value>, lifetime?: number): () => Promise<Value> {
  const memory = new Memory<Value>(lifetime);
  return () => memory.recall('', read);
}
