import type { Plan } from '../plan/plan.js';
import { shownAs } from '../plan/waves.js';
import { warningOfRepeats } from './delivery/finished.js';
import { storeInFolder } from './locate/custom-store.js';
import { locateRun } from './locate/locate-run.js';
import { type RunLocation, stampOf } from './locate/run-location.js';
import type { Diff } from './observe/diff.js';
import type { LogChunk, LogTail } from './observe/follow.js';
import { activityIn } from './observe/job-activity.js';
import { JournalCursor } from './observe/journal-cursor.js';
import type { Masker } from './observe/mask.js';
import { readRun } from './observe/stored-run.js';
import type { Sighting } from './observe/watch.js';
import type { RunEvent } from './read/events.js';
import type { Report } from './read/report-schema.js';
import { planWithFixes, type Status, statusOf } from './read/status.js';
import { type Story, storyOf } from './read/story.js';
import type { RunOptions } from './run-options.js';
import { requireOwner, requireTask } from './unknown-task.js';

export const locationFor = ({ store, ...options }: RunOptions) =>
  locateRun(options.repo ?? '.', options.plan, {
    ...options,
    store: typeof store === 'string' ? storeInFolder(store) : store,
  });

/** The calls of a `Run` that only read. They take no lock. */
export class RunReader {
  protected live: (() => Status) | undefined;
  /** The plan file's stamp when `location` was found. With none, the location is found anew. */
  protected stamp: string | undefined;

  constructor(
    protected location: RunLocation,
    protected readonly options: RunOptions,
  ) {
    this.stamp = stampOf(location);
  }

  /** The run's location, with the plan as its file has it now. */
  protected async here(): Promise<RunLocation> {
    const stamp = stampOf(this.location);
    if (this.location.origin.source === null || (stamp === this.stamp && !this.location.held)) return this.location;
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

  async #read() {
    const { view, plan, circumstances } = await readRun(await this.here());
    const status = statusOf(view, plan, { ...circumstances, activityOf: activityIn(this.location) });
    const repeats = view.run ? undefined : warningOfRepeats(this.location, plan);
    if (repeats) status.warnings.push(repeats);
    return { view, plan, status };
  }

  async status(): Promise<Status> {
    return this.live?.() ?? (await this.#read()).status;
  }

  async #lookUp(task: string): Promise<{ plan: Plan; owner: string }> {
    const { plan, view } = await readRun(await this.here());
    return { plan, owner: requireOwner(planWithFixes(plan, view), task) };
  }

  async #maskerOf(plan: Plan): Promise<Masker> {
    return (await import('./observe/mask.js')).maskerOf(this.location, plan);
  }

  /** The history of a task, or of a wave such as `wave-1`. */
  async why(task: string): Promise<Story> {
    const { view, plan, status } = await this.#read();
    const owner = requireOwner(planWithFixes(plan, view), task);
    const found = requireTask({ tasks: owner === task ? status.tasks : status.waves }, shownAs(owner));
    const history = new JournalCursor(this.location).ofOwner([owner, ...(found.formerly ?? [])], view.seq);
    return (await this.#maskerOf(plan))(storyOf(owner, found, history));
  }

  async report(): Promise<Report> {
    const { view, plan, status } = await this.#read();
    const history = new JournalCursor(this.location).upTo(view.seq);
    return (await this.#maskerOf(plan))((await import('./read/report.js')).reportOf(status, view, history));
  }

  /** A function that masks the run's secrets in every text of a JSON value, for whatever shows it to others. */
  async masker(): Promise<Masker> {
    const { plan } = await readRun(await this.here());
    return this.#maskerOf(plan);
  }

  /** Follows the run from any process, across the ends and starts of its engines, until the signal aborts. */
  async *watch(signal: AbortSignal): AsyncIterable<Sighting> {
    yield* (await import('./observe/watch.js')).watch(this.location, signal);
  }

  /** The last `bytes` of the output of a task's latest jobs. */
  async tails(task: string, bytes: number): Promise<LogTail[]> {
    const { owner } = await this.#lookUp(task);
    return (await import('./observe/follow.js')).tailsOf(this.location, owner, bytes);
  }

  /** A task's change as it landed, or else its latest work. */
  async diff(task: string): Promise<Diff> {
    return (await import('./observe/diff.js')).diffOfTask(await this.here(), task);
  }

  async *events({ follow = false } = {}): AsyncIterable<RunEvent> {
    yield* (await import('./observe/follow.js')).eventsOf(this.location, follow);
  }

  async *logs(task: string, { follow = false } = {}): AsyncIterable<LogChunk> {
    const { plan, owner } = await this.#lookUp(task);
    const [{ logsOf }, masked] = await Promise.all([import('./observe/follow.js'), this.#maskerOf(plan)]);
    // A job's output was masked as it arrived, but its command is stored as the plan has it.
    for await (const chunk of logsOf(this.location, owner, follow)) yield { ...chunk, job: masked(chunk.job) };
  }
}
