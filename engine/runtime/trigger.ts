/** Something that happens again and again. A wait takes `next`, which aborts the next time that it does. */
export class Trigger {
  #controller = new AbortController();

  get next(): AbortSignal {
    return this.#controller.signal;
  }

  fire(): void {
    const fired = this.#controller;
    this.#controller = new AbortController();
    fired.abort();
  }
}
