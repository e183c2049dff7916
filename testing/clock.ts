import { setImmediate } from 'node:timers/promises';
import type { Duration } from '../engine/plan-object.js';
import { Refusal } from '../plan/refusal.js';
import { duration } from '../plan/schema/values.js';
import type { Timeline } from './memory/timeline.js';

export function millisecondsIn(given: Duration): number {
  const seconds = given === 0 ? 0 : duration.safeParse(given).data;
  if (seconds !== undefined) return seconds * 1000;
  throw new Refusal('usage', `${given} is no duration.`, "Give a number of seconds, or text such as '90s' or '2h'.");
}

/** The engine is at rest once this many turns of the event loop have passed with nothing stored, asked or ended. */
const quietTurns = 8;

/** How far `until` goes before it gives up, since an engine that polls always has a next timer. */
const patience = '7d';

/** Time in a test run. It stands still until the test moves it. */
export interface TestClock {
  /** In milliseconds, like `Date.now()`. */
  now(): number;
  /** Waits until nothing more happens unless time passes. It cannot know of a function that awaits something outside. */
  idle(): Promise<void>;
  /** Lets this much time pass. Each timer that falls due has its effects before the next one. */
  advance(by: Duration): Promise<void>;
  /** Lets as much time pass as the promise needs, such as that of `drain()` or `wait(task)`. */
  until<Result>(promise: Promise<Result>): Promise<Result>;
}

export class TimelineClock implements TestClock {
  constructor(
    private readonly timeline: Timeline,
    /** Grows with everything that the run does. */
    private readonly activity: () => number,
  ) {}

  now(): number {
    return this.timeline.now;
  }

  async idle(): Promise<void> {
    for (let quiet = 0, seen = this.activity(); quiet < quietTurns; seen = this.activity()) {
      await setImmediate();
      quiet = seen === this.activity() ? quiet + 1 : 0;
    }
  }

  async advance(by: Duration): Promise<void> {
    const until = this.timeline.now + millisecondsIn(by);
    do await this.idle();
    while (this.timeline.advance(until));
    this.timeline.now = Math.max(this.timeline.now, until);
  }

  async until<Result>(promise: Promise<Result>): Promise<Result> {
    const latest = this.timeline.now + millisecondsIn(patience);
    let isSettled = false;
    const note = () => {
      isSettled = true;
    };
    promise.then(note, note);
    do await this.idle();
    while (!isSettled && this.timeline.advance(latest));
    if (isSettled) return promise;
    const message = `The promise is still pending, and no timer of the next ${patience} settles it.`;
    throw new Refusal('state', message, 'See what the run waits for: await run.status()');
  }
}
