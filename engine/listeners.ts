export class Listeners<Value> {
  readonly #all = new Set<(value: Value) => void>();

  add(listener: (value: Value) => void): { unsubscribe(): void } {
    this.#all.add(listener);
    return { unsubscribe: () => this.#all.delete(listener) };
  }

  /** `values` is called only if somebody listens. A listener's error is thrown apart from the engine, which must go on. */
  tell(values: () => Value[]): void {
    if (this.#all.size === 0) return;
    for (const value of values()) for (const listener of this.#all) queueMicrotask(() => listener(value));
  }
}
