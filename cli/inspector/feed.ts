import type { RunEvent } from '../../engine/read/events.js';
import type { Status } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import type { Step, Update } from './protocol.js';

type Listener = (update: Update, events: RunEvent[]) => void;

const stepsIn = (events: RunEvent[]) =>
  events.flatMap(({ kind, task, path, at }): Step[] =>
    (kind === 'task' || kind === 'wave') && task ? [[task, path, Date.parse(at)]] : [],
  );

/** Watches a run once, for every open page. */
export class Feed {
  events: RunEvent[] = [];
  #status: Status | undefined;
  #shown = new Map<string, string>();
  #shownRun = '';
  readonly #listeners = new Set<Listener>();

  /** Runs until the signal aborts. */
  async follow(run: Run, signal: AbortSignal): Promise<void> {
    for await (const { status, events, isFirst } of run.watch(signal)) {
      const isWhole =
        isFirst || status.tasks.length !== this.#shown.size || status.tasks.some(({ id }) => !this.#shown.has(id));
      if (isFirst) this.events = [];
      for (const event of events) this.events.push(event);
      this.#status = status;

      const { tasks: all, ...head } = status;
      const [shown, shownRun] = [new Map(all.map((task) => [task.id, JSON.stringify(task)])), JSON.stringify(head)];
      const tasks = all.filter(({ id }) => shown.get(id) !== this.#shown.get(id));
      const hasChanged = tasks.length + events.length > 0 || shownRun !== this.#shownRun;
      [this.#shown, this.#shownRun] = [shown, shownRun];
      const touched = [
        ...new Set([
          ...tasks.map(({ id }) => id),
          ...events.map(({ task }) => task ?? ''),
          ...head.waves.flatMap(({ id, activity }) => (activity ? id : [])),
        ]),
      ];
      for (const listener of this.#listeners) {
        if (isWhole) this.#sendWhole(listener);
        else if (hasChanged) listener({ isWhole, run: head, tasks, steps: stepsIn(events), touched }, events);
      }
    }
  }

  #sendWhole(listener: Listener): void {
    if (!this.#status) return;
    const { tasks, ...run } = this.#status;
    listener({ isWhole: true, run, tasks, steps: stepsIn(this.events), touched: [] }, this.events);
  }

  /** Sends the listener the whole state, then each update. Returns a function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    this.#sendWhole(listener);
    return () => this.#listeners.delete(listener);
  }
}
