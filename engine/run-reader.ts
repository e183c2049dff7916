import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../plan/plan.js';
import { Audience, anyOf } from './audience.js';
import { storeInFolder } from './locate/custom-store.js';
import { type LocateOptions, locateRun } from './locate/locate-run.js';
import { type RunLocation, stampOf } from './locate/run-location.js';
import type { Decisions } from './observe/decisions.js';
import { Details, readAt, statusFor } from './observe/details.js';
import type { Diff } from './observe/diff.js';
import type { EventOptions, StreamOptions } from './observe/event-stream.js';
import type { LogChunk } from './observe/follow.js';
import { JournalCursor } from './observe/journal-cursor.js';
import type { Masker } from './observe/mask.js';
import { isLive } from './observe/stored-run.js';
import type { Sighting } from './observe/watch.js';
import { locateById, orLastArchive, withMovedPaths } from './past/open-archive.js';
import type { RunEvent } from './read/events.js';
import type { Report } from './read/report-schema.js';
import type { Status } from './read/status.js';
import type { Story } from './read/story.js';
import type { DrainOptions, RunOptions } from './run-options.js';

export const locationFor = ({ store, ...options }: RunOptions & Pick<LocateOptions, 'isFresh' | 'functions'>) =>
  options.run === undefined
    ? locateRun(options.repo ?? '.', options.plan, {
        ...options,
        store: typeof store === 'string' ? storeInFolder(store) : store,
      })
    : locateById(options.repo ?? '.', options.run);

/** The calls of a `Run` that only read. They take no lock. */
export class RunReader {
  protected readonly audience = new Audience();
  protected readonly warn = (warning: string) => this.audience.warnings.tell(() => [warning]);
  /** Aborts once `close` has stopped this object's engine, so that a stream has the last events. */
  protected readonly closed = new AbortController();
  /** The calls of `start`, `drain` and `step` that are under way. */
  protected engines = 0;
  protected live: (() => Status) | undefined;
  /** The plan file's stamp when `location` was found. With none, the location is found anew. */
  protected stamp: string | undefined;

  constructor(
    protected location: RunLocation,
    protected readonly options: RunOptions & Pick<LocateOptions, 'functions'>,
  ) {
    this.stamp = stampOf(location);
  }

  /** The run's location, with the plan as its file has it now. */
  protected async here(): Promise<RunLocation> {
    const stamp = stampOf(this.location);
    if (stamp === this.stamp && !this.location.held) return this.location;
    const location = await locationFor({ ...this.options, notice: undefined });
    if (location.folder === this.location.folder) this.location = location;
    this.stamp = stamp;
    return this.location;
  }

  get name(): string {
    return this.location.name;
  }

  /** The folder that holds its state. */
  get folder(): string {
    return this.location.folder;
  }

  /** The plan, checked and with its defaults. */
  async plan(): Promise<Plan> {
    return (await this.here()).plan();
  }

  async status(): Promise<Status> {
    return this.live?.() ?? statusFor(await readAt(await this.here()), 'status').status;
  }

  async #details(): Promise<Details> {
    return new Details(await readAt(await this.here()));
  }

  /** The history of a task, or of a wave such as `wave-1`. */
  async why(task: string): Promise<Story> {
    return (await (await this.#details()).past(task, this.warn)).story;
  }

  /** Until the run has started, this is about the last one of its name. */
  async report(): Promise<Report> {
    const read = await readAt(orLastArchive(await this.here()));
    const { location, view } = read;
    const history = new JournalCursor(location, this.warn).upTo(view.seq);
    const report = (await import('./read/report.js')).reportOf(statusFor(read, 'report').status, view, history);
    return (await new Details(read).masker())(withMovedPaths(location, report));
  }

  /** A function that masks the run's secrets in every text of a JSON value, for whatever shows it to others. */
  async masker(): Promise<Masker> {
    return (await this.#details()).masker();
  }

  /** Follows the run from any process, across the ends and starts of its engines, until the signal aborts. */
  async *watch(signal: AbortSignal): AsyncIterable<Sighting> {
    const { watch } = await import('./observe/watch.js');
    yield* watch(await this.here(), () => this.here(), signal);
  }

  /** A task's change as it landed, or else its latest work. */
  async diff(task: string): Promise<Diff> {
    return (await this.#details()).diff(task);
  }

  /** Whether an engine runs, in any process, and this object has not been closed. */
  protected async isRunning(): Promise<boolean> {
    return !this.closed.signal.aborted && (this.engines > 0 || isLive(this.location));
  }

  async *events(options: EventOptions = {}): AsyncIterable<RunEvent> {
    const [{ eventStream }, { pollEvery }] = await Promise.all([
      import('./observe/event-stream.js'),
      import('./observe/follow.js'),
    ]);
    const cursor = new JournalCursor(options.follow ? this.location : orLastArchive(this.location), this.warn);
    const outlook = async () => {
      const [news, isOwn] = [this.audience.news.next, this.engines > 0];
      if (!(await this.isRunning())) return undefined;
      return () => (isOwn ? anyOf(news, options.signal) : sleep(pollEvery));
    };
    // A new run's folder is made only once its engine has the lock.
    const read = () => (this.engines > 0 && !existsSync(this.folder) ? [] : cursor.next());
    yield* eventStream(read, outlook, options);
  }

  async *logs(task: string, { follow = false, signal }: StreamOptions = {}): AsyncIterable<LogChunk> {
    const follows = () => follow && !signal?.aborted && !this.closed.signal.aborted;
    for await (const chunk of (await this.#details()).logs(task, follows, () => this.isRunning())) {
      if (signal?.aborted) return;
      yield chunk;
    }
  }

  /** Follows what people decide from now on, for a program that calls `drain` again after each decision. */
  async decisions(flags: DrainOptions = {}): Promise<Decisions> {
    const { Decisions } = await import('./observe/decisions.js');
    return new Decisions(await this.here(), { flags, plan: await this.plan(), planNow: () => this.plan() });
  }
}
