export class Listeners<Value> {
  readonly #all = new Set<(value: Value) => void>();

  #quietUntil = 0;
  #owed: NodeJS.Timeout | undefined;

  add(listener: (value: Value) => void): { unsubscribe(): void } {
    this.#all.add(listener);
    return { unsubscribe: () => this.#all.delete(listener) };
  }

  /**
   * Calls `values` only if somebody listens. A listener runs in its own microtask, so its error cannot stop the engine.
   */
  tell(values: () => Value[]): void {
    clearTimeout(this.#owed);
    if (this.#all.size === 0) return;
    for (const value of values()) for (const listener of this.#all) queueMicrotask(() => listener(value));
  }

  /** For a value that replaces the last one. Skips calls so that making the value takes at most a tenth of the time. */
  tellInTime(values: () => Value[]): void {
    const began = performance.now();
    clearTimeout(this.#owed);
    if (began < this.#quietUntil) {
      this.#owed = setTimeout(() => this.tell(values), this.#quietUntil - began).unref();
      return;
    }
    this.tell(values);
    this.#quietUntil = began + 10 * (performance.now() - began);
  }
}
