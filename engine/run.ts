import { resolve } from 'node:path';
import type { Finishing, FinishOptions } from '../machines/finish/context.js';
import type { Halt } from '../machines/values.js';
import type { Plan } from '../plan/plan.js';
import { shownAs } from '../plan/waves.js';
import type { Claim, Command, Receipt } from './commands/schema.js';
import { warningOfRepeats } from './delivery/finished.js';
import { recordIds } from './format.js';
import { Listeners } from './listeners.js';
import { storeInFolder } from './locate/custom-store.js';
import { locateRun } from './locate/locate-run.js';
import { type RunLocation, stampOf } from './locate/run-location.js';
import type { Diff } from './observe/diff.js';
import type { LogChunk, LogTail } from './observe/follow.js';
import { activityIn } from './observe/job-activity.js';
import { JournalCursor } from './observe/journal-cursor.js';
import type { Masker } from './observe/mask.js';
import type { Preview } from './observe/preview.js';
import { readRun, readStored } from './observe/stored-run.js';
import type { Sighting } from './observe/watch.js';
import type { Cleaning, CleanOptions } from './process/clean.js';
import type { DriveOptions } from './process/drive.js';
import type { OpenEngine } from './process/open.js';
import { eventOf, type RunEvent } from './read/events.js';
import type { Report } from './read/report-schema.js';
import { planWithFixes, type Status, statusOf } from './read/status.js';
import { type Story, storyOf } from './read/story.js';
import type { ReconcileOptions, Reconciliation } from './recovery/reconcile.js';
import type { DrainOptions, RunOptions } from './run-options.js';
import { requireOwner, requireTask } from './unknown-task.js';

type Decision = Command extends infer Each
  ? Each extends Command
    ? Omit<Each, 'by'> & { by?: string }
    : never
  : never;

const locationFor = ({ store, ...options }: RunOptions) =>
  locateRun(options.repo ?? '.', options.plan, {
    ...options,
    store: typeof store === 'string' ? storeInFolder(store) : store,
  });

/**
 * A run, for the program that drives it or any that watches. It holds the lock only while `drain` or `step` runs, and
 * loads the engine only for a call that needs it, so that reading stays quick.
 */
export class Run {
  /** Who stopped the last `drain` or `step`, if anyone did. */
  stoppedBy: Halt | undefined;
  readonly #statuses = new Listeners<Status>();
  readonly #events = new Listeners<RunEvent>();
  readonly #warnings = new Listeners<string>();
  readonly #closing = new AbortController();
  #driving: Promise<unknown> | undefined;
  #live: (() => Status) | undefined;
  /** The plan file's stamp when `location` was found. With none, the location is found anew. */
  #stamp: string | undefined;

  constructor(
    private location: RunLocation,
    private readonly options: RunOptions,
  ) {
    this.#stamp = stampOf(location);
  }

  /** The run's location, with the plan as its file has it now. */
  async #here(): Promise<RunLocation> {
    const stamp = stampOf(this.location);
    if (this.location.origin.source === null || (stamp === this.#stamp && !this.location.held)) return this.location;
    const location = await locationFor({ ...this.options, notice: undefined });
    if (location.folder === this.location.folder) this.location = location;
    this.#stamp = stamp;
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
    return (await this.#here()).plan();
  }

  /** Hears the status after each durable change that this object's `drain` or `step` makes. */
  subscribe(listener: (status: Status) => void): { unsubscribe(): void } {
    return this.#statuses.add(listener);
  }

  /** Hears each transition that this object's `drain` or `step` makes. */
  onEvent(listener: (event: RunEvent) => void): { unsubscribe(): void } {
    return this.#events.add(listener);
  }

  /** Hears each new warning of those calls, and when a live engine is slow to answer `send` or `claim`. */
  onWarning(listener: (warning: string) => void): { unsubscribe(): void } {
    return this.#warnings.add(listener);
  }

  readonly #warn = (warning: string) => this.#warnings.tell(() => [warning]);

  async #read() {
    const { view, plan, circumstances } = await readRun(await this.#here());
    const status = statusOf(view, plan, { ...circumstances, activityOf: activityIn(this.location) });
    const repeats = view.run ? undefined : warningOfRepeats(this.location, plan);
    if (repeats) status.warnings.push(repeats);
    return { view, plan, status };
  }

  async status(): Promise<Status> {
    return this.#live?.() ?? (await this.#read()).status;
  }

  /** Creates or resumes the run, and goes on until nothing more can run. */
  drain({ jobs, budget, stopAt, until, fresh }: DrainOptions = {}): Promise<Status> {
    const options = { jobs, budget, stopAt: stopAt?.getTime(), fresh };
    return this.#track(this.#drive(options, until, (engine) => engine.runLoop.drain(until)));
  }

  /** Advances one task until its path changes. */
  step(task?: string): Promise<Status> {
    return this.#track(this.#drive({}, task, (engine) => engine.runLoop.step(task)));
  }

  /** Notes work that runs an engine, so that `close` waits for it. */
  #track<Result>(work: Promise<Result>): Promise<Result> {
    const tracked = work.finally(() => {
      this.#live = undefined;
      // A prompt in a file of its own may be edited before the next call, and the stamp would not show that.
      this.#stamp = undefined;
    });
    this.#driving = Promise.allSettled([this.#driving, tracked]);
    return tracked;
  }

  /** The options that let this object's listeners hear an engine, and let `close` stop it. */
  #ties(): DriveOptions {
    const { actors, inspect, signal: asked } = this.options;
    const signal = AbortSignal.any([this.#closing.signal, ...(asked ? [asked] : [])]);
    return { actors, inspect, signal, onBatch: this.#publish };
  }

  async #drive(given: DriveOptions, task: string | undefined, go: (engine: OpenEngine) => Promise<unknown>) {
    if (task !== undefined) requireTask(planWithFixes(await this.plan(), readStored(this.location).view), task);
    const options = { ...given, ...this.#ties() };
    const reread = () => locationFor({ ...this.options, notice: undefined });
    const { status, halt } = await (await import('./process/drive.js')).drive(await this.#here(), reread, options, go);
    this.stoppedBy = halt;
    this.#statuses.tell(() => [status]);
    return status;
  }

  readonly #publish: DriveOptions['onBatch'] = (batch, { config, view }) => {
    const live = () => statusOf(view(), config.plan, { isLive: true, activityOf: activityIn(this.location) });
    this.#live = live;
    this.#events.tell(() => batch.flatMap((record) => eventOf(record) ?? []));
    this.#warnings.tell(() =>
      batch.flatMap(({ id, data }) => (id.startsWith(recordIds.warning) && typeof data === 'string' ? data : [])),
    );
    // A status lists every task, so one for each change would make a large run's cost grow with the square of its plan.
    this.#statuses[config.plan.tasks.length > 200 ? 'tellInTime' : 'tell'](() => [live()]);
  };

  /** What `drain` would do. It changes nothing. */
  async preview({ fresh }: Pick<DrainOptions, 'fresh'> = {}): Promise<Preview> {
    return (await import('./observe/preview.js')).preview(await this.#here(), fresh);
  }

  /** Sends a command to the live engine, in whichever process that is, or with none applies it here. */
  async send(decision: Decision): Promise<Receipt> {
    const [{ sendCommand }, { whoAmI }] = await Promise.all([
      import('./process/send-command.js'),
      import('./process/identity.js'),
    ]);
    const here = await this.#here();
    return sendCommand(here, { ...decision, by: decision.by ?? (await whoAmI(here.repository)) }, this.#warn);
  }

  /**
   * Returns a worktree in which to do a manual or a blocked task by hand. A second call returns the same one,
   * unchanged.
   */
  async claim(task: string, by?: string): Promise<Claim> {
    const { actors, inspect, signal } = this.options;
    const { claim } = await import('./process/claim-worktree.js');
    return claim(await this.#here(), task, by, { actors, inspect, signal }, this.#warn);
  }

  /** Adds a task to the plan file, keeping its comments. A live engine takes it up. */
  async addTask(task: object): Promise<void> {
    await (await import('./process/add-task.js')).addTask(await this.#here(), task, this.options);
    this.#stamp = undefined;
  }

  async #lookUp(task: string): Promise<{ plan: Plan; owner: string }> {
    const { plan, view } = await readRun(await this.#here());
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
    const { plan } = await readRun(await this.#here());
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
    return (await import('./observe/diff.js')).diffOfTask(await this.#here(), task);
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

  /** Brings the work of a run that is done into its base, or into a pull request. Then it archives the run. */
  finish(options: FinishOptions = {}): Promise<Finishing> {
    const loading = Promise.all([import('./delivery/finish.js'), this.#here()]);
    return this.#track(
      loading.then(([{ finish }]) => finish(this.location, () => this.#here(), options, this.#ties())),
    );
  }

  async clean(options: CleanOptions = {}): Promise<Cleaning> {
    return (await import('./process/clean.js')).clean(await this.#here(), options);
  }

  async reconcile(options: ReconcileOptions = {}): Promise<Reconciliation> {
    return (await import('./recovery/reconcile.js')).reconcile(await this.#here(), options);
  }

  /** Stops a `drain` that is under way, as the signal would, and waits for it. */
  async close(): Promise<void> {
    this.#closing.abort('closed');
    await this.#driving;
  }
}

/** Finds the run that a plan names. It creates nothing and starts nothing. */
export async function openRun(options: RunOptions = {}): Promise<Run> {
  return new Run(await locationFor(options), { ...options, repo: resolve(options.repo ?? '.') });
}
