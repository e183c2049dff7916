import { resolve } from 'node:path';
import type { Finishing, FinishOptions } from '../machines/finish/context.js';
import type { Halt } from '../machines/values.js';
import type { Claim, Command, Receipt } from './commands/schema.js';
import { recordIds } from './format.js';
import { Listeners } from './listeners.js';
import { addedTasksIn } from './locate/added-tasks.js';
import type { RunLocation } from './locate/run-location.js';
import { activityIn } from './observe/job-activity.js';
import type { Preview } from './observe/preview.js';
import { readRun, readStored } from './observe/stored-run.js';
import { waitFor } from './observe/wait.js';
import type { Aborted } from './process/abort.js';
import type { Cleaning, CleanOptions } from './process/cleaning.js';
import type { DriveOptions } from './process/drive.js';
import type { OpenEngine } from './process/open.js';
import type { Syncing } from './process/sync-base.js';
import { eventOf, type RunEvent } from './read/events.js';
import { outcomeOf, settledAs } from './read/outcome.js';
import { type Status, statusOf } from './read/status.js';
import type { ReconcileOptions, Reconciliation } from './recovery/reconcile.js';
import type { DoOptions, DrainOptions, RunOptions } from './run-options.js';
import { locationFor, RunReader } from './run-reader.js';
import { withOwnTasks } from './runtime/own-tasks.js';
import { requireOwner, requireTask } from './unknown-task.js';

type Decision =
  Exclude<Command, { type: 'do' | 'sync' | 'finish' }> extends infer Each
    ? Each extends Command
      ? Omit<Each, 'by'> & { by?: string }
      : never
    : never;

/** The task or wave that a person means. A live engine may have yet to notice the edit that adds it. */
async function ownerIn(location: RunLocation, task: string): Promise<string> {
  const { plan, view } = await readRun(location);
  const asked = await location.plan().catch(() => plan);
  return requireOwner(withOwnTasks(asked.tasks.some(({ id }) => id === task) ? asked : plan, view), task);
}

/**
 * A run, for the program that drives it or any that watches. It holds the lock only while `drain` or `step` runs, and
 * loads the engine only for a call that needs it, so that reading stays quick.
 */
export class Run extends RunReader {
  /** Who stopped the last `drain` or `step`, if anyone did. */
  stoppedBy: Halt | undefined;
  readonly #statuses = new Listeners<Status>();
  readonly #events = new Listeners<RunEvent>();
  readonly #warnings = new Listeners<string>();
  readonly #closing = new AbortController();
  #driving: Promise<unknown> | undefined;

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

  /** Creates or resumes the run, and goes on until nothing more can run, or with `watch` until it is stopped. */
  drain({ jobs, budget, stopAt, until, fresh, watch }: DrainOptions = {}): Promise<Status> {
    const options = { jobs, budget, stopAt: stopAt?.getTime(), fresh, watch, takesTasks: true };
    return this.#track(this.#drive(options, until, (engine) => engine.runLoop.drain(until)));
  }

  /** Advances one task until its path changes. */
  step(task?: string): Promise<Status> {
    return this.#track(this.#drive({}, task, (engine) => engine.runLoop.step(task)));
  }

  /**
   * Adds a task with the plan's defaults to the run, and waits for it. A live engine runs it, or else this call does,
   * and starts no other task. The same prompt means the same task for as long as the run lasts.
   */
  async do(prompt: string, { agent, onAdded }: DoOptions = {}): Promise<Status & { task: string }> {
    const [{ offerTask }, { retryWhileBusy }] = await Promise.all([
      import('./process/do-task.js'),
      import('./process/send-command.js'),
    ]);
    const signal = this.#signal();
    this.stoppedBy = undefined;
    for (;;) {
      const { task, driven } = await retryWhileBusy(async () => {
        const added = await offerTask(await this.here(), { prompt, agent }, this.#warn);
        onAdded?.(added);
        const isLeft = added.live || signal.aborted;
        return { task: added.task, driven: isLeft ? undefined : await this.drain({ until: added.task }) };
      }, signal);
      const status = driven ?? (await this.wait(task));
      // An engine that was about to end by itself may have taken the task, and not started it.
      const isLeftOver =
        !settledAs(status, task) && status.state === 'interrupted' && outcomeOf(status, task) === 'waiting';
      if (driven || signal.aborted || !isLeftOver) return { ...status, task };
    }
  }

  /**
   * Waits until no engine runs, in any process. With a task, it waits only until that task has finished, is blocked or
   * needs a person. The signal and `close` end the wait, and leave another process's engine running.
   */
  async wait(task?: string): Promise<Status> {
    const here = await this.here();
    const owner = task === undefined ? undefined : await ownerIn(here, task);
    return waitFor(here, owner, () => this.status(), this.#signal());
  }

  /** Notes work that runs an engine, so that `close` waits for it. */
  #track<Result>(work: Promise<Result>): Promise<Result> {
    const tracked = work.finally(() => {
      this.live = undefined;
      // A prompt in a file of its own may be edited before the next call, and the stamp would not show that.
      if (this.location.origin.source !== null) this.stamp = undefined;
    });
    this.#driving = Promise.allSettled([this.#driving, tracked]);
    return tracked;
  }

  #signal(): AbortSignal {
    const { signal } = this.options;
    return AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
  }

  /** The run's location. A run that starts anew has none of the tasks that `do` added. */
  async #start(isFresh = false): Promise<RunLocation> {
    const here = await this.here();
    const hasAdded = isFresh && addedTasksIn(here.folder).length > 0;
    return hasAdded ? locationFor({ ...this.options, notice: undefined, isFresh }) : here;
  }

  /** The options that let this object's listeners hear an engine, and let `close` stop it. */
  #ties(): DriveOptions {
    const { actors, inspect } = this.options;
    return { actors, inspect, signal: this.#signal(), onBatch: this.#publish };
  }

  async #drive(given: DriveOptions, task: string | undefined, go: (engine: OpenEngine) => Promise<unknown>) {
    const location = await this.#start(given.fresh);
    if (task !== undefined) requireTask(withOwnTasks(await location.plan(), readStored(location).view), task);
    const options = { ...given, ...this.#ties() };
    const reread = () => locationFor({ ...this.options, notice: undefined });
    const { status, halt } = await (await import('./process/drive.js')).drive(location, reread, options, go);
    this.stoppedBy = halt;
    this.#statuses.tell(() => [status]);
    return status;
  }

  readonly #publish: DriveOptions['onBatch'] = (batch, { config, view }) => {
    const live = () => statusOf(view(), config.plan, { isLive: true, activityOf: activityIn(this.location) });
    this.live = live;
    this.#events.tell(() => batch.flatMap((record) => eventOf(record) ?? []));
    this.#warnings.tell(() =>
      batch.flatMap(({ id, data }) => (id.startsWith(recordIds.warning) && typeof data === 'string' ? data : [])),
    );
    // A status lists every task, so one for each change would make a large run's cost grow with the square of its plan.
    this.#statuses[config.plan.tasks.length > 200 ? 'tellInTime' : 'tell'](() => [live()]);
  };

  /** What `drain` would do. It changes nothing. */
  async preview({ fresh }: Pick<DrainOptions, 'fresh'> = {}): Promise<Preview> {
    return (await import('./observe/preview.js')).preview(await this.#start(fresh), fresh);
  }

  /** Sends a command to the live engine, in whichever process that is, or with none applies it here. */
  async send(decision: Decision): Promise<Receipt> {
    const [{ sendCommand }, { whoAmI }] = await Promise.all([
      import('./process/send-command.js'),
      import('./process/identity.js'),
    ]);
    const here = await this.here();
    return sendCommand(here, { ...decision, by: decision.by ?? (await whoAmI(here.repository)) }, this.#warn);
  }

  /**
   * Returns a worktree in which to do a manual or a blocked task by hand. A second call returns the same one,
   * unchanged.
   */
  async claim(task: string, by?: string): Promise<Claim> {
    const { actors, inspect, signal } = this.options;
    const { claim } = await import('./process/claim-worktree.js');
    return claim(await this.here(), task, by, { actors, inspect, signal }, this.#warn);
  }

  /** Adds a task to the plan file, keeping its comments. A live engine takes it up. */
  async addTask(task: object): Promise<void> {
    await (await import('./process/add-task.js')).addTask(await this.here(), task, this.options);
    this.stamp = undefined;
  }

  /**
   * Brings the work of a run that is done into its base, or into a pull request. Then it archives the run. With
   * `landed`, it delivers what has landed so far, and keeps the run.
   */
  finish(options: FinishOptions = {}): Promise<Finishing> {
    const loading = Promise.all([import('./delivery/finish.js'), this.here()]);
    return this.#track(loading.then(([{ finish }]) => finish(this.location, () => this.here(), options, this.#ties())));
  }

  /** Brings the base's new commits into the run, checked. A live engine does that, or else this call does. */
  sync(): Promise<Syncing> {
    const loading = Promise.all([import('./process/sync-base.js'), this.here()]);
    return this.#track(loading.then(([{ syncBase }, here]) => syncBase(here, this.#ties())));
  }

  /** Gives the run up: stops its engine, in whichever process that is, frees its worktrees and archives it. */
  async abort(): Promise<Aborted> {
    return (await import('./process/abort.js')).abort(await this.here(), this.#warn);
  }

  async clean(options: CleanOptions = {}): Promise<Cleaning> {
    return (await import('./process/clean.js')).clean(await this.here(), options);
  }

  async reconcile(options: ReconcileOptions = {}): Promise<Reconciliation> {
    return (await import('./recovery/reconcile.js')).reconcile(await this.here(), options);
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
