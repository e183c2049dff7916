import type { Clock } from '../../engine/runtime/clock.js';

interface Happening {
  at: number;
  happen(): void;
  owner?: Life;
}

/** Simulated time. Events happen one at a time, and those of the same moment in the order in which they were set. */
export class Timeline {
  #events: Happening[] = [];

  constructor(public now = 1_000_000) {}

  after(ms: number, happen: () => void, owner?: Life): void {
    const at = this.now + ms;
    this.#events.splice(this.#events.findLastIndex((event) => event.at <= at) + 1, 0, { at, happen, owner });
  }

  wait(ms: number, owner?: Life): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve, owner));
  }

  /** Rejects if the signal aborts first. */
  sleepUntil(time: number, signal: AbortSignal, owner?: Life): Promise<void> {
    return new Promise((resolve, reject) => {
      if (time <= this.now) return resolve();
      if (signal.aborted) return reject(signal.reason);
      this.after(time - this.now, resolve, owner);
      signal.addEventListener('abort', () => {
        this.cancel(({ happen }) => happen === resolve);
        reject(signal.reason);
      });
    });
  }

  cancel(isMeant: (event: Happening) => boolean): void {
    this.#events = this.#events.filter((event) => !isMeant(event));
  }

  /** Goes to the next event. Returns false if nothing is left to happen, or nothing until `latest`. */
  advance(latest = Number.POSITIVE_INFINITY): boolean {
    const [event] = this.#events;
    if (!event || event.at > latest) return false;
    this.#events.shift();
    this.now = event.at;
    event.happen();
    return true;
  }
}

/** One process that owns the run. It is also that engine's clock. Once it has ended, none of its waits returns. */
export class Life implements Clock {
  isOver = false;
  /** Names it without keeping its engine in memory. */
  readonly id = Symbol();
  end: (how?: unknown) => void = () => {};
  readonly ended = new Promise((resolve) => {
    this.end = (how) => {
      this.isOver = true;
      this.timeline.cancel(({ owner }) => owner === this);
      resolve(how);
    };
  });

  constructor(readonly timeline: Timeline) {}

  now = () => this.timeline.now;
  tick = () => this.wait(0);
  wait = (ms: number) => (this.isOver ? new Promise<never>(() => {}) : this.timeline.wait(ms, this));

  sleepUntil(time: number, signal: AbortSignal): Promise<void> {
    return this.isOver ? new Promise(() => {}) : this.timeline.sleepUntil(time, signal, this);
  }
}
