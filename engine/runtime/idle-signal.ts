import type { Store } from '../../persistence/store.js';
import type { Clock } from './clock.js';

/** Knows whether anything is under way. When nothing is, no machine will move again until someone acts. */
export class IdleSignal {
  #count = 0;
  #waiters: Array<() => void> = [];

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#count++;
    try {
      return await work();
    } finally {
      if (--this.#count === 0) for (const wake of this.#waiters.splice(0)) wake();
    }
  }

  async rest(): Promise<void> {
    do {
      if (this.#count > 0) await new Promise<void>((resolve) => this.#waiters.push(resolve));
      await this.store.flushed();
      // What the last result sets off, it sets off within this turn of the event loop.
      await this.clock.tick();
    } while (this.#count > 0 || this.store.isDirty());
  }
}
