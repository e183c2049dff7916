import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../plan/plan.js';
import { Refusal } from '../plan/refusal.js';
import { shownAs } from '../plan/waves.js';
import { Audience, anyOf } from './audience.js';
import { storeInFolder } from './locate/custom-store.js';
import { type LocateOptions, locateRun } from './locate/locate-run.js';
import { type RunLocation, stampOf } from './locate/run-location.js';
import type { Diff } from './observe/diff.js';
import type { EventOptions, StreamOptions } from './observe/event-stream.js';
import type { LogChunk, LogTail } from './observe/follow.js';
import { activityIn } from './observe/job-activity.js';
import { JournalCursor } from './observe/journal-cursor.js';
import type { Masker } from './observe/mask.js';
import { isLive, readRun } from './observe/stored-run.js';
import type { Sighting } from './observe/watch.js';
import { holderOf, locateById, orLastArchive, withMovedPaths } from './past/open-archive.js';
import { withDeparted } from './read/departed.js';
import type { RunEvent } from './read/events.js';
import type { Report } from './read/report-schema.js';
import { type Status, statusOf } from './read/status.js';
import { type Story, storyOf } from './read/story.js';
import type { RunOptions } from './run-options.js';
import { withOwnTasks } from './runtime/own-tasks.js';
import { requireOwner, requireTask } from './unknown-task.js';

export const locationFor = ({ store, ...options }: RunOptions & Pick<LocateOptions, 'isFresh' | 'functions'>) =>
  options.run === undefined
    ? locateRun(options.repo ?? '.', options.plan, {
        ...options,
        store: typeof store === 'string' ? storeInFolder(store) : store,
      })
    : locateById(options.repo ?? '.', options.run);

const maskerOf = async (location: RunLocation, plan: Plan) =>
  (await import('./observe/mask.js')).maskerOf(location, plan);

/** The calls of a `Run` that only read. They take no lock. */
export class RunReader {
  protected readonly audience = new Audience();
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

  /** `status` shows what the plan has now. The report adds the tasks that have left it, and a story the syncs too. */
  async #read(location: RunLocation, purpose: 'status' | 'report' | 'story') {
    const { view, plan: own, circumstances } = await readRun(location);
    const plan = purpose === 'status' && !location.archive ? own : withDeparted(own, view);
    const showsSyncs = purpose === 'story';
    const status = statusOf(view, plan, { ...circumstances, showsSyncs, activityOf: activityIn(location) });
    return { location, view, plan, status };
  }

  async status(): Promise<Status> {
    return this.live?.() ?? (await this.#read(await this.here(), 'status')).status;
  }

  /** Reads the run that has the story of a task or a wave, which may be an archived one. */
  async #lookUp(task: string) {
    const own = await this.#read(await this.here(), 'story');
    const hold = own.view.entries.get(task)?.hold;
    if (hold) throw new Refusal('state', `${task} has not started: ${hold}.`, 'It has no story yet.');
    const holder = holderOf(own.location, own.view, task);
    const read = holder === own.location ? own : await this.#read(holder, 'story');
    return { ...read, owner: requireOwner(withOwnTasks(read.plan, read.view), task) };
  }

  /** The history of a task, or of a wave such as `wave-1`. */
  async why(task: string): Promise<Story> {
    const { location, view, plan, status, owner } = await this.#lookUp(task);
    const found = requireTask({ tasks: owner === task ? status.tasks : status.waves }, shownAs(owner));
    const history = new JournalCursor(location).ofOwner([owner, ...(found.formerly ?? [])], view.seq);
    return (await maskerOf(location, plan))(
      withMovedPaths(location, { ...storyOf(owner, found, history), archive: location.archive?.id }),
    );
  }

  /** Until the run has started, this is about the last one of its name. */
  async report(): Promise<Report> {
    const { location, view, plan, status } = await this.#read(orLastArchive(await this.here()), 'report');
    const history = new JournalCursor(location).upTo(view.seq);
    const report = (await import('./read/report.js')).reportOf(status, view, history);
    return (await maskerOf(location, plan))(withMovedPaths(location, report));
  }

  /** A function that masks the run's secrets in every text of a JSON value, for whatever shows it to others. */
  async masker(): Promise<Masker> {
    const { plan } = await readRun(await this.here());
    return maskerOf(this.location, plan);
  }

  /** Follows the run from any process, across the ends and starts of its engines, until the signal aborts. */
  async *watch(signal: AbortSignal): AsyncIterable<Sighting> {
    yield* (await import('./observe/watch.js')).watch(this.location, signal);
  }

  /** The last `bytes` of the output of a task's latest jobs. */
  async tails(task: string, bytes: number): Promise<LogTail[]> {
    const { location, owner } = await this.#lookUp(task);
    return (await import('./observe/follow.js')).tailsOf(location, owner, bytes);
  }

  /** A task's change as it landed, or else its latest work. */
  async diff(task: string): Promise<Diff> {
    const { location, plan, view } = await this.#lookUp(task);
    return (await import('./observe/diff.js')).diffOfTask(location, plan, view, task);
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
    const cursor = new JournalCursor(options.follow ? this.location : orLastArchive(this.location));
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
    const { location, plan, owner } = await this.#lookUp(task);
    const [{ logsOf }, masked] = await Promise.all([import('./observe/follow.js'), maskerOf(location, plan)]);
    const follows = () => follow && !signal?.aborted && !this.closed.signal.aborted;
    for await (const chunk of logsOf(location, owner, follows, () => this.isRunning())) {
      if (signal?.aborted) return;
      // A job's output was masked as it arrived, but its command is stored as the plan has it.
      yield { ...chunk, job: masked(chunk.job) };
    }
  }
}
