/** GitHub's times are in whole seconds. People are slower than tests, so each change gets a second of its own. */
export class Clock {
  /** While this is set, every change falls in the second of the one before. */
  isStopped = false;
  #second = 0;
  // GitHub's ids no longer fit in 32 bits.
  #id = 5_000_000_000;

  tick() {
    if (!this.isStopped) this.#second = Math.max(this.#second + 1, Math.floor(Date.now() / 1000));
    return new Date(this.#second * 1000).toISOString().replace('.000', '');
  }

  nextId() {
    return ++this.#id;
  }
}
