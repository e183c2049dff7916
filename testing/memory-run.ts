import pLimit from 'p-limit';
import { busy, isBusy } from '../engine/busy.js';
import { carryOut } from '../engine/commands/carry-out.js';
import { finishLanded } from '../engine/commands/finish-landed.js';
import type { Receipt } from '../engine/commands/schema.js';
import { takesWhileDelivering, withLastSteps } from '../engine/delivery/last-steps.js';
import { EditQueue } from '../engine/edit-queue.js';
import { contradictionOf, hasBegun } from '../engine/locate/plan-compatibility.js';
import type { TaskObject } from '../engine/plan-object.js';
import { refusalAtEnd } from '../engine/process/end-refusal.js';
import { refusalOf } from '../engine/process/preflight.js';
import type { View } from '../engine/read/model.js';
import { type Status, statusOf } from '../engine/read/status.js';
import { onlyChangesTasks, reviseTasks } from '../engine/recovery/plan-changes.js';
import type { Decision, DrainOptions, Serving, StartOptions, TaskChange } from '../engine/run-options.js';
import type { Functions } from '../engine/runtime/functions.js';
import { withOwnTasks } from '../engine/runtime/own-tasks.js';
import { type Flags, RunConfig } from '../engine/runtime/run-config.js';
import { flagsOf, whenServing } from '../engine/serving.js';
import { requireTask } from '../engine/unknown-task.js';
import type { Finishing, FinishOptions } from '../machines/finish/context.js';
import type { Halt } from '../machines/values.js';
import { withAdded } from '../plan/added.js';
import { Draft } from '../plan/edit/draft.js';
import type { TaskEdit } from '../plan/edit/task-edit.js';
import type { Plan } from '../plan/plan.js';
import { Refusal } from '../plan/refusal.js';
import { notInMemory } from './base-effects.js';
import { type CrashPoint, type OpenEngine, Process } from './process.js';
import { type Program, programOf, readPrompt, type TestRunOptions } from './program.js';
import { Surroundings } from './surroundings.js';
import { TestReader } from './test-reader.js';
import type { TestRun } from './test-run.js';

const by = 'the test';

class MemoryRun extends TestReader implements TestRun {
  stoppedBy: Halt | undefined;
  readonly #process: Process;
  readonly #functions: Functions;
  readonly #edits: EditQueue;
  /** Stands for the run's lock. An engine that `drain` has opened gives it back, and takes the commands. */
  readonly #inTurn = pLimit(1);
  #live: { engine: OpenEngine; closed: Promise<unknown> } | undefined;
  /** The engine that `finish` has opened, since none was live. */
  #delivering: OpenEngine | undefined;
  #driving: Promise<unknown> | undefined;
  #closing: Halt | undefined;

  constructor(
    around: Surroundings,
    private readonly program: Program,
  ) {
    super(around, program.plan);
    const { actors, inspect, scripts = {}, signal } = program.options;
    this.#functions = program.functions;
    this.#edits = new EditQueue(program.functions, (edits) => this.#applyEdits(edits));
    this.#process = new Process(around, {
      ...{ actors, inspect, scripts, functions: program.functions },
      onBatch: (batch, { config, view }) => {
        const status = () => statusOf(view(), config.plan, { isLive: true, now: this.clock.now() });
        if (this.isDriving || batch.length > 0) this.audience.publish(batch, status, config.plan.tasks.length);
      },
    });
    if (signal?.aborted) this.#stop('aborted');
    signal?.addEventListener('abort', () => this.#stop('aborted'));
  }

  #requireFit(plan: Plan, view: View): void {
    const mismatch = hasBegun(view) && contradictionOf(plan, this.around.plan, view);
    if (mismatch) throw refusalOf(mismatch);
  }

  #open(flags?: Flags): Promise<OpenEngine> {
    const plan = this.currentPlan();
    this.#requireFit(plan, this.stored());
    return this.#process.open(new RunConfig(plan, flags));
  }

  /** A call that a crash cuts short would otherwise never return. */
  #unlessCrashed<Result>(work: () => Promise<Result>): Promise<Result> {
    const crashed = () =>
      Promise.reject(new Refusal('state', 'This test run has crashed.', 'Go on with: await run.restart()'));
    const { life } = this.#process;
    return life.isOver ? crashed() : Promise.race([work(), life.ended.then(crashed)]);
  }

  /** Uses the live engine, or else opens one for as long as `use` takes. */
  async #withEngine<Result>(
    type: string,
    use: (engine: OpenEngine, isLive: boolean) => Promise<Result>,
  ): Promise<Result> {
    if (this.#delivering && takesWhileDelivering(this.#delivering, type)) return use(this.#delivering, true);
    for (;;) {
      const turn = await this.#inTurn(async () => {
        if (this.#live) return this.#live;
        const engine = await this.#open();
        return { result: await use(engine, false).finally(() => engine.close()) };
      });
      if ('result' in turn) return turn.result;
      try {
        if (!turn.engine.lifecycle.is('stopping')) return await use(turn.engine, true);
      } catch (error) {
        if (!isBusy(error)) throw error;
      }
      await turn.closed;
    }
  }

  async #driveEngines(flags: Flags, go: (engine: OpenEngine) => Promise<unknown>): Promise<Status> {
    for (;;) {
      let onClosed = () => {};
      const closed = new Promise<void>((resolve) => {
        onClosed = resolve;
      });
      const { engine } = await this.#inTurn(async () => (this.#live = { engine: await this.#open(flags), closed }));
      if (this.#closing) engine.lifecycle.stop(this.#closing);
      await go(engine)
        .finally(() => engine.close())
        .finally(() => {
          this.#live = undefined;
          onClosed();
        });
      if (engine.lifecycle.is('reloading')) continue;
      this.stoppedBy = engine.lifecycle.halt;
      const status = statusOf(engine.view(), engine.config.plan, { isLive: false, now: this.clock.now() });
      const refusal = refusalAtEnd(engine, status);
      if (refusal) throw refusal;
      return status;
    }
  }

  #drive(options: DrainOptions, go: (engine: OpenEngine) => Promise<unknown>) {
    const { life } = this.#process;
    if (life.isOver) return this.#unlessCrashed(() => this.status());
    if (options.fresh) return Promise.reject(notInMemory('archive, and so no "fresh"'));
    if (this.isDriving)
      return Promise.reject(
        new Refusal(
          'busy',
          `This process is running "${this.name}" already.`,
          'Await that call first, or end it with close().',
        ),
      );
    this.isDriving = true;
    const flags = flagsOf(options);
    const ending = Promise.race([
      this.#edits.settled().then(() => this.#driveEngines(flags, go)),
      life.ended.then(() => undefined),
    ]);
    const driving = ending
      .finally(() => {
        this.isDriving = false;
        this.audience.news.fire();
      })
      .then(async (status) => {
        if (status) this.audience.statuses.tell(() => [status]);
        return status ?? this.status();
      });
    this.#driving = driving.catch(() => {});
    return driving;
  }

  /** After a crash it resolves with the status that the crash has left. */
  async drain(options: DrainOptions = {}): Promise<Status> {
    if (options.until !== undefined) requireTask(withOwnTasks(this.currentPlan(), this.stored()), options.until);
    return this.#drive(options, (engine) => engine.runLoop.drain(options.until));
  }

  start(options: StartOptions = {}): Promise<Serving> {
    return whenServing((go) => this.#drive({ ...options, watch: true }, go));
  }

  async send(decision: Decision): Promise<Receipt> {
    const use = async (engine: OpenEngine, isLive: boolean) => {
      if (!isLive) engine.lifecycle.stop({ kind: 'stop', by, why: 'no engine is running' });
      const receipt = await carryOut(engine, { ...decision, by: decision.by ?? by }, isLive);
      if (!isLive) await engine.idle.untilIdle();
      return receipt;
    };
    const receipt = await this.#unlessCrashed(() => this.#withEngine(decision.type, use));
    if (decision.type === 'stop') await this.#driving;
    return receipt;
  }

  async finish(options: FinishOptions = {}): Promise<Finishing> {
    if (options.pr || options.autoMerge) throw notInMemory('forge');
    if (options.into !== undefined) throw notInMemory('branch but its base');
    if (!options.landed) throw notInMemory('archive, so it can only finish({ landed: true })');
    const use = async (engine: OpenEngine, isLive: boolean) => {
      const { finishing } = isLive ? await carryOut(engine, { ...options, type: 'finish', by }, true) : {};
      if (finishing) return finishing;
      engine.lifecycle.send({ type: 'serve' });
      if (this.#closing) engine.lifecycle.stop(this.#closing);
      this.#delivering = engine;
      try {
        return await withLastSteps(engine, await finishLanded(engine, options));
      } finally {
        this.#delivering = undefined;
      }
    };
    return this.#unlessCrashed(() => this.#withEngine('finish', use));
  }

  addTask(task: TaskObject): Promise<void> {
    return this.#edits.submit('add', Object(task).id, task);
  }

  changeTask(id: string, keys: TaskChange): Promise<void> {
    return this.#edits.submit('change', id, keys);
  }

  removeTask(id: string): Promise<void> {
    return this.#edits.submit('remove', id, {});
  }

  #applyEdits(edits: TaskEdit[]): Promise<void> {
    const use = async (engine: OpenEngine, isLive: boolean) => {
      if (!isLive) engine.lifecycle.stop({ kind: 'stop', by, why: 'no engine is running' });
      await engine.store.flushed();
      if (isLive && engine.lifecycle.is('stopping')) throw busy('The engine is ending.');
      const view = engine.view();
      const draft = new Draft(this.currentPlan(), this.around.kept, {
        readPrompt,
        isFromSource: (id) => view.entries.has(id),
      });
      const repeats = new Set(edits.filter((edit) => !draft.apply(edit)));
      this.#requireFit(draft.plan(), view);
      this.around.kept = [...draft.kept.values()];
      for (const edit of edits) this.#functions.accept(edit.offer, repeats.has(edit));

      const plan = withAdded(this.bare, this.around.kept);
      if (!onlyChangesTasks(engine, plan)) return engine.lifecycle.send({ type: 'reload' });
      await reviseTasks(engine, plan, () => this.#process.storePlan(engine, plan));
      await engine.store.flushed();
    };
    return this.#unlessCrashed(() => this.#withEngine('edit', use));
  }

  #stop(why: string): void {
    this.#closing ??= { kind: 'stop', by, why };
    (this.#live?.engine ?? this.#delivering)?.lifecycle.stop(this.#closing);
  }

  async close(): Promise<void> {
    this.#stop('closed');
    const delivered = Promise.race([this.#inTurn(() => {}), this.#process.life.ended]);
    await Promise.all([this.#driving, delivered, this.#edits.settled()]);
  }

  crash(): void {
    this.#process.crash();
  }

  async crashAt(point: CrashPoint): Promise<void> {
    this.#process.points.push(point);
    await this.#process.life.ended;
  }

  async restart(options: Partial<Omit<TestRunOptions, 'files' | 'now'>> = {}): Promise<TestRun> {
    const program = await programOf({ ...this.program.options, signal: undefined, ...options });
    this.crash();
    await this.clock.idle();
    return new MemoryRun(this.around, program);
  }
}

/** Opens a new run in memory. It starts nothing. */
export async function openTestRun(options: TestRunOptions): Promise<TestRun> {
  const { files = {}, now = new Date('2030-01-01T00:00:00Z') } = options;
  return new MemoryRun(new Surroundings(files, now), await programOf(options));
}
