import type { Details } from '../../engine/observe/details.js';
import type { Sighting } from '../../engine/observe/watch.js';
import type { Status } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import type { Update } from './protocol.js';
import { Timeline } from './timeline.js';

type Listener = (update: Update) => void;

/** What the graph is drawn from. */
const shapeOf = ({ tasks }: Status) =>
  JSON.stringify(tasks.map(({ id, needs, wave, repo }) => [id, needs, wave, repo]));

/** Watches a run once, for every open page. All that it gives out has the run's secrets masked. */
export class Feed {
  /** Resolves once the signal has aborted, and rejects if the run can no longer be read. */
  ended = Promise.resolve();
  #timeline = new Timeline();
  #shown = { run: '', shape: '', tasks: new Map<string, string>() };
  readonly #listeners = new Set<Listener>();

  private constructor(
    public status: Status,
    public details: Details,
    public masked: <Value>(value: Value) => Value,
  ) {}

  /** Resolves once the run has been read. */
  static async open(run: Run, signal: AbortSignal): Promise<Feed> {
    const sightings = run.watch(signal)[Symbol.asyncIterator]();
    const first: Sighting = (await sightings.next()).value;
    const feed = new Feed(first.status, first.details, await first.details.masker());
    await feed.#take(first);
    feed.ended = (async () => {
      for (let next = await sightings.next(); !next.done; next = await sightings.next()) await feed.#take(next.value);
    })();
    feed.ended.catch(() => {});
    return feed;
  }

  get isWatched(): boolean {
    return this.#listeners.size > 0;
  }

  async #take({ status, events, isFirst, details }: Sighting): Promise<void> {
    const masker = await details.masker();
    [this.status, this.details, this.masked] = [status, details, masker];
    if (isFirst) this.#timeline = new Timeline();
    const steps = this.#timeline.add(events);

    const { tasks: all, ...run } = status;
    const before = this.#shown;
    const shown = {
      run: JSON.stringify(run),
      shape: shapeOf(status),
      tasks: new Map(all.map((task) => [task.id, JSON.stringify(task)])),
    };
    this.#shown = shown;
    const tasks = all.filter(({ id }) => shown.tasks.get(id) !== before.tasks.get(id));
    const order = shown.shape === before.shape ? undefined : all.map(({ id }) => id);
    const hasChanged = order !== undefined || tasks.length + events.length > 0 || shown.run !== before.run;
    if (!this.isWatched || !(hasChanged || isFirst)) return;
    const touched = [...new Set(events.map(({ task }) => task ?? ''))];
    const update = isFirst ? this.#whole() : masker({ isWhole: false, run, tasks, order, steps, touched });
    for (const listener of this.#listeners) listener(update);
  }

  #whole(): Update {
    const { tasks, ...run } = this.masked(this.status);
    return { isWhole: true, run, tasks, order: tasks.map(({ id }) => id), steps: this.#timeline.steps, touched: [] };
  }

  /** Sends the listener the whole state, then each update. Returns a function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    listener(this.#whole());
    return () => this.#listeners.delete(listener);
  }
}
