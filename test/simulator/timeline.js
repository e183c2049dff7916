/** Simulated time. Events happen one at a time, and all that one sets off is over before the next. */
export class Timeline {
  now = 1_000_000;
  #events = [];

  after(ms, happen, owner) {
    const at = this.now + ms;
    this.#events.splice(this.#events.findLastIndex((event) => event.at <= at) + 1, 0, { at, happen, owner });
  }

  wait(ms, owner) {
    return new Promise((resolve) => this.after(ms, resolve, owner));
  }

  cancel(isMeant) {
    this.#events = this.#events.filter((event) => !isMeant(event));
  }

  /** It is false if nothing is left to happen. */
  advance() {
    const event = this.#events.shift();
    if (!event) return false;
    this.now = event.at;
    event.happen();
    return true;
  }
}

/** One process that owns the run. It is also that engine's clock. Once it has ended, none of its waits returns. */
export class Life {
  isOver = false;

  constructor(timeline) {
    this.timeline = timeline;
    /** Names it without keeping its engine in memory. */
    this.id = Symbol();
    this.ended = new Promise((resolve) => {
      this.end = (how) => {
        this.isOver = true;
        timeline.cancel(({ owner }) => owner === this);
        resolve(how);
      };
    });
  }

  now = () => this.timeline.now;
  tick = () => this.wait(0);
  wait = (ms) => (this.isOver ? new Promise(() => {}) : this.timeline.wait(ms, this));

  sleepUntil(time, signal) {
    return new Promise((resolve, reject) => {
      if (time <= this.now()) return resolve();
      if (signal.aborted) return reject(signal.reason);
      this.timeline.after(time - this.now(), resolve, this);
      signal.addEventListener('abort', () => {
        this.timeline.cancel(({ happen }) => happen === resolve);
        reject(signal.reason);
      });
    });
  }
}
