import { resolve } from 'node:path';
import type { Finishing, FinishOptions } from '../machines/finish/context.js';
import type { Halt } from '../machines/values.js';
import { retryWhileBusy } from './busy.js';
import type { Claim, Receipt } from './commands/schema.js';
import { EditQueue } from './edit-queue.js';
import { addedTasksIn } from './locate/added-tasks.js';
import type { RunLocation } from './locate/run-location.js';
import { activityIn } from './observe/job-activity.js';
import type { Preview } from './observe/preview.js';
import { readRun, readStored } from './observe/stored-run.js';
import { waitFor } from './observe/wait.js';
import type { TaskObject } from './plan-object.js';
import type { Aborted } from './process/abort.js';
import type { Cleaning, CleanOptions } from './process/cleaning.js';
import type { DriveOptions } from './process/drive.js';
import type { OpenEngine } from './process/open.js';
import type { Syncing } from './process/sync-base.js';
import type { RunEvent } from './read/events.js';
import { outcomeOf, settledAs } from './read/outcome.js';
import { type Status, statusOf } from './read/status.js';
import type { ReconcileOptions, Reconciliation } from './recovery/reconcile.js';
import type {
  Decision,
  DoOptions,
  DrainOptions,
  RunOptions,
  Serving,
  StartOptions,
  TaskChange,
} from './run-options.js';
import { locationFor, RunReader } from './run-reader.js';
import { withOwnTasks } from './runtime/own-tasks.js';
import { flagsOf, whenServing } from './serving.js';
import { requireOwner, requireTask } from './unknown-task.js';

/** The task or wave that a person means. A live engine may have yet to notice the edit that adds it. */
async function ownerIn(location: RunLocation, task: string): Promise<string> {
  const { plan, view } = await readRun(location);
  const asked = await location.plan().catch(() => plan);
  return requireOwner(withOwnTasks(asked.tasks.some(({ id }) => id === task) ? asked : plan, view), task);
}

/**
 * A run, for the program that drives it or any that watches. It holds the lock only while its own engine runs, and
 * loads the engine only for a call that needs it, so that reading stays quick.
 */
export class Run extends RunReader {
  /** Who stopped the last `drain` or `step`, if anyone did. */
  stoppedBy: Halt | undefined;
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<void>>();
  #by: string | undefined;

  /** Hears the status after each durable change that this object's engine makes. */
  subscribe(listener: (status: Status) => void): { unsubscribe(): void } {
    return this.audience.statuses.add(listener);
  }

  /** Hears each transition that this object's engine makes. */
  onEvent(listener: (event: RunEvent) => void): { unsubscribe(): void } {
    return this.audience.events.add(listener);
  }

  /** Hears each new warning of that engine, of a gap in the history, and when a live engine is slow to answer `send` or `claim`. */
  onWarning(listener: (warning: string) => void): { unsubscribe(): void } {
    return this.audience.warnings.add(listener);
  }

  /** Creates or resumes the run, and goes on until nothing more can run, or with `watch` until it is stopped. */
  drain(options: DrainOptions = {}): Promise<Status> {
    const { until, fresh } = options;
    return this.#drive({ ...flagsOf(options), fresh }, until, (engine) => engine.runLoop.drain(until));
  }

  /** Does what `run --watch` does. It resolves once the base is checked and tasks may start. The engine stays until `close`. */
  start(options: StartOptions = {}): Promise<Serving> {
    const given = { ...flagsOf({ ...options, watch: true }), fresh: options.fresh };
    return whenServing((go) => this.#drive(given, undefined, go));
  }

  /** Advances one task until its path changes. */
  step(task?: string): Promise<Status> {
    return this.#drive({}, task, (engine) => engine.runLoop.step(task));
  }

  /**
   * Adds a task with the plan's defaults to the run, and waits for it. A live engine runs it, or else this call does,
   * and starts no other task. The same prompt means the same task for as long as the run lasts.
   */
  async do(prompt: string, { agent, onAdded }: DoOptions = {}): Promise<Status & { task: string }> {
    const { offerTask } = await import('./process/do-task.js');
    const signal = this.#signal();
    this.stoppedBy = undefined;
    for (;;) {
      const { task, driven } = await retryWhileBusy(async () => {
        const added = await offerTask(await this.here(), { prompt, agent }, this.warn);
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
    return waitFor(
      here,
      owner,
      () => this.status(),
      this.#signal(),
      () => this.isRunning(),
    );
  }

  /** Runs work that may open an engine. This object's listeners hear that engine, and `close` stops it and waits. */
  #track<Result>(work: (ties: DriveOptions) => Promise<Result>): Promise<Result> {
    const { actors, inspect, agent } = this.options;
    let own: (() => Status) | undefined;
    const onBatch: DriveOptions['onBatch'] = (batch, { config, view }) => {
      own = this.live = () => statusOf(view(), config.plan, { isLive: true, activityOf: activityIn(this.location) });
      this.audience.publish(batch, own, config.plan.tasks.length);
    };
    const tracked = work({ actors, inspect, agent, signal: this.#signal(), onBatch }).finally(() => {
      // The work may have been a request to an engine that goes on.
      if (this.live === own) this.live = undefined;
      // A prompt in a file of its own may be edited before the next call, and the stamp would not show that.
      if (this.location.origin.source !== null) this.stamp = undefined;
    });
    const settled: Promise<void> = Promise.allSettled([tracked]).then(() => void this.#working.delete(settled));
    this.#working.add(settled);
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

  #drive(given: DriveOptions, task: string | undefined, go: (engine: OpenEngine) => Promise<unknown>): Promise<Status> {
    return this.#track(async (ties) => {
      this.engines++;
      try {
        await this.#edits.settled();
        const location = await this.#start(given.fresh);
        if (task !== undefined) requireTask(withOwnTasks(await location.plan(), readStored(location).view), task);
        const reread = () => locationFor({ ...this.options, notice: undefined });
        const { drive } = await import('./process/drive.js');
        const { status, halt } = await drive(location, reread, { ...given, ...ties }, go);
        this.stoppedBy = halt;
        this.audience.statuses.tell(() => [status]);
        return status;
      } finally {
        this.engines--;
        this.audience.news.fire();
      }
    });
  }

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
    return sendCommand(here, { ...decision, by: decision.by ?? (await whoAmI(here.repository)) }, this.warn);
  }

  /**
   * Returns a worktree in which to do a manual or a blocked task by hand. A second call returns the same one,
   * unchanged.
   */
  async claim(task: string, by?: string): Promise<Claim> {
    const { actors, inspect, signal } = this.options;
    const { claim } = await import('./process/claim-worktree.js');
    return claim(await this.here(), task, by, { actors, inspect, signal }, this.warn);
  }

  /** Adds a task, to the plan file if that can hold it and else to the run. Adding the same task again is harmless. */
  addTask(task: TaskObject): Promise<void> {
    return this.#edits.submit('add', Object(task).id, task);
  }

  /** Replaces these keys of a task. A key that is undefined is taken out. */
  changeTask(id: string, keys: TaskChange): Promise<void> {
    return this.#edits.submit('change', id, keys);
  }

  removeTask(id: string): Promise<void> {
    return this.#edits.submit('remove', id, {});
  }

  readonly #edits = new EditQueue(this.location.functions, async (edits) => {
    const [{ sendEdits }, { whoAmI }] = await Promise.all([
      import('./process/send-edits.js'),
      import('./process/identity.js'),
    ]);
    const here = () => {
      this.stamp = undefined;
      return this.here();
    };
    this.#by ??= await whoAmI(this.location.repository);
    await sendEdits(edits, this.location, { by: this.#by, options: this.options, here, warn: this.warn });
  });

  /**
   * Brings the work of a run that is done into its base, or into a pull request. Then it archives the run. With
   * `landed`, it delivers what has landed so far, and keeps the run.
   */
  finish(options: FinishOptions = {}): Promise<Finishing> {
    const loading = Promise.all([import('./delivery/finish.js'), this.here()]);
    return this.#track((ties) =>
      loading.then(([{ finish }]) => finish(this.location, () => this.here(), options, ties)),
    );
  }

  /** Brings the base's new commits into the run, checked. A live engine does that, or else this call does. */
  sync(): Promise<Syncing> {
    const loading = Promise.all([import('./process/sync-base.js'), this.here()]);
    return this.#track((ties) => loading.then(([{ syncBase }, here]) => syncBase(here, ties)));
  }

  /** Gives the run up: stops its engine, in whichever process that is, frees its worktrees and archives it. */
  async abort(): Promise<Aborted> {
    return (await import('./process/abort.js')).abort(await this.here(), this.warn);
  }

  async clean(options: CleanOptions = {}): Promise<Cleaning> {
    return (await import('./process/clean.js')).clean(await this.here(), options);
  }

  async reconcile(options: ReconcileOptions = {}): Promise<Reconciliation> {
    return (await import('./recovery/reconcile.js')).reconcile(await this.here(), options);
  }

  /** Stops this object's engine, as the signal would, and waits for it. Its streams then end. */
  async close(): Promise<void> {
    this.#closing.abort('closed');
    await Promise.all([...this.#working, this.#edits.settled()]);
    this.closed.abort();
  }
}

/** Finds the run that a plan names. It creates nothing and starts nothing. */
export async function openRun(options: RunOptions = {}): Promise<Run> {
  const location = await locationFor(options);
  return new Run(location, { ...options, repo: resolve(options.repo ?? '.'), functions: location.functions });
}
