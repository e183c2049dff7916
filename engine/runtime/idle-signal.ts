import type { Store } from '../../persistence/store.js';
import type { Clock } from './clock.js';
import type { Lifecycle } from './lifecycle.js';

/** Counts the work that is under way. When there is none, no machine will move again until someone acts. */
export class IdleSignal {
  #count = 0;
  #waiters: Array<() => void> = [];

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Keeps the engine from going idle until `work` ends. */
  async busyWith<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#count++ === 0 && this.lifecycle.is('idle')) this.lifecycle.send({ type: 'work' });
    try {
      return await work();
    } finally {
      if (--this.#count === 0) for (const wake of this.#waiters.splice(0)) wake();
    }
  }

  /** Waits until no work is under way and every snapshot is on disk. */
  async untilQuiet(): Promise<void> {
    do {
      if (this.#count > 0) await new Promise<void>((resolve) => this.#waiters.push(resolve));
      await this.store.flushed();
      // The last result starts any further work within this turn of the event loop.
      await this.clock.tick();
    } while (this.#count > 0 || this.store.isDirty());
  }

  /** Also gives whatever polls a last look. Returns false if the engine was stopped meanwhile. */
  async untilIdle(): Promise<boolean> {
    await this.lifecycle.unlessEnded(this.untilQuiet());
    this.lifecycle.send({ type: 'rest' });
    await this.lifecycle.unlessEnded(this.untilQuiet());
    return !this.lifecycle.is('stopping');
  }
}
