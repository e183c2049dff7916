export class Listeners<Value> {
  readonly #all = new Set<(value: Value) => void>();

  #quietUntil = 0;
  #owed: NodeJS.Timeout | undefined;

  add(listener: (value: Value) => void): { unsubscribe(): void } {
    this.#all.add(listener);
    return { unsubscribe: () => this.#all.delete(listener) };
  }

  /** `values` is called only if somebody listens. A listener's error is thrown apart from the engine, which must go on. */
  tell(values: () => Value[]): void {
    clearTimeout(this.#owed);
    if (this.#all.size === 0) return;
    for (const value of values()) for (const listener of this.#all) queueMicrotask(() => listener(value));
  }

  /** For a value that replaces the last. One that is costly to make is told only often enough to take a tenth of the time. */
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
