import type { RunEvent } from '../../engine/read/events.js';
import { is, isUnderWay } from '../../machines/tags.js';
import type { Step } from './protocol.js';

function toneOf(event: RunEvent): Step['tone'] {
  if (!isUnderWay(event)) return undefined;
  if (is(event, 'needsPerson', 'heldUp', 'backingOff', 'queued', 'yielding')) return 'pending';
  return (['allocating', 'executing'] as const).find((tag) => is(event, tag)) ?? 'accepting';
}

/** Turns a run's events into what its timeline draws. Time in which nothing can work on a task counts as waiting. */
export class Timeline {
  readonly steps: Step[] = [];
  /** Each task's own latest step. */
  readonly #latest = new Map<string, Step>();
  /** The tasks that a decision has moved since the last engine ended. */
  readonly #moved = new Set<string>();
  #isAtRest = true;

  #stepsOf(event: RunEvent): Step[] {
    const [at, task] = [Date.parse(event.at), event.task ?? ''];
    if (event.kind === 'run') {
      this.#isAtRest = is(event, 'atRest');
      const resumed = this.#isAtRest ? [] : [...this.#moved].flatMap((id) => this.#latest.get(id) ?? []);
      if (!this.#isAtRest) this.#moved.clear();
      return resumed.map((step) => ({ ...step, at }));
    }
    const isOwn = event.kind === 'task' || event.kind === 'wave';
    if (isOwn) this.#latest.set(task, { task, path: event.path, at, tone: toneOf(event) });
    const step = this.#latest.get(task);
    if (!step || !(isOwn || (event.kind === 'steps' && step.tone))) return [];
    const isIdle = this.#isAtRest && event.by !== undefined;
    if (isIdle) this.#moved.add(task);
    return [
      { ...step, at, tone: step.tone && (isIdle || is(event, 'awaitsSignal', 'heldUp') ? 'pending' : step.tone) },
    ];
  }

  /** Returns the steps that these events add. */
  add(events: RunEvent[]): Step[] {
    const added = events.flatMap((event) => this.#stepsOf(event));
    for (const step of added) this.steps.push(step);
    return added;
  }
}
