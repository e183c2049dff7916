import { setTimeout as sleep } from 'node:timers/promises';
import { FunctionRunner } from '../../actors/jobs/function-runner.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { busy } from '../busy.js';
import type { Command, Of } from '../commands/schema.js';
import { addedTasksIn, keepAddedTask } from '../locate/added-tasks.js';
import type { PlanOptions } from '../locate/plan-file.js';
import { type RunLocation, sourcesOf, stampOf } from '../locate/run-location.js';
import { isSamePlan } from '../locate/stored-plan.js';
import { onlyChangesTasks, reviseTasks } from '../recovery/plan-changes.js';
import type { RunConfig } from '../runtime/run-config.js';
import { addedTaskOf, planWithTask } from './do-task.js';
import type { OpenEngine } from './open.js';
import { requireAgents, requireCompatiblePlan, requireRepositories } from './preflight.js';
import { type EditRequest, storeEdits } from './store-edits.js';
import { storePlan } from './store-plan.js';
import { requireUnattended } from './unattended.js';

/** A change counts once the file has stayed the same for this long, since an editor may write it in pieces. */
const settleFor = 500;

/** A job's context names the files to protect, so a change in these needs a new engine. */
const hasSameFiles = (a: RunLocation, b: RunLocation) => sourcesOf(a.origin).join() === sourcesOf(b.origin).join();

/** Watches the plan's files while an engine runs, and has the run take each new version that is fit to go on with. */
export class PlanReloader {
  #seen: string | undefined;
  /** What the last look found. A version that cannot be used may extend other files, and a repair may be in those. */
  #found: RunLocation;
  /** A version that waits for the next engine. */
  #next: { location: RunLocation; plan: Plan; by?: string } | undefined;
  #looking = Promise.resolve();
  #adding = Promise.resolve();

  constructor(
    public location: RunLocation,
    private readonly config: RunConfig,
    /** Finds the plan anew, as it is on disk now. */
    private readonly reread: () => Promise<RunLocation>,
    private readonly onRevised: (engine: OpenEngine) => void,
  ) {
    this.#found = location;
    // An object that reads no file, and has no added task, cannot have changed since it was read.
    const isFixed =
      sourcesOf(location.origin).length === 0 && location.origin.text === null && !location.promptFiles?.size;
    if (isFixed && addedTasksIn(location.folder).length === 0) this.#seen = stampOf(location);
  }

  /** Brings the plan up to date for a command, and adds the task of a `do`. */
  async prepareFor(engine: OpenEngine, command: Command | undefined): Promise<void> {
    await this.look(engine, command?.type === 'adopt' ? command : undefined);
    if (command?.type !== 'do') return;
    const adding = this.#adding.then(() => this.#add(engine, command));
    this.#adding = adding.catch(() => {});
    await engine.idle.busyWith(() => adding);
  }

  async #add(engine: OpenEngine, request: Of<'do'>): Promise<void> {
    const { config, location } = this;
    const task = addedTaskOf(location, config.written, request);
    await requireAgents(planWithTask(config.written, task), location);
    if (!config.takesTasks || engine.lifecycle.is('stopping')) throw busy('The engine takes no more tasks.');
    await keepAddedTask(location.folder, task);
    config.handedOver.add(task.id);
    await this.look(engine);
    if (engine.lifecycle.is('stopping')) throw busy('The engine is ending.');
    if (!config.task(task.id)) {
      const message = `${task.id} is kept, but the running engine cannot use the plan as it is now.`;
      throw new Refusal('plan', message, 'See why: ashore status');
    }
    engine.followPlan();
  }

  /** Stores a program's edits, and has the engine take them. Returns false if the next engine will. */
  edit(engine: OpenEngine, request: EditRequest, options: PlanOptions): Promise<boolean> {
    const editing = this.#looking.then(() => engine.idle.busyWith(() => this.#edit(engine, request, options)));
    this.#looking = editing.then(
      () => {},
      () => {},
    );
    return editing;
  }

  async #edit(engine: OpenEngine, request: EditRequest, options: PlanOptions): Promise<boolean> {
    const { lifecycle, scheduler, contexts } = engine;
    if (lifecycle.is('stopping')) throw busy('The engine is ending.');
    // A task that started or landed between the check of an edit and its effect could contradict it.
    const release = scheduler.holdTasks();
    try {
      const location = this.#seen === stampOf(this.#found) ? this.#found : await this.reread();
      if (await storeEdits(location, engine.view(), request, options))
        await this.#look(engine, { by: request.by, isOwnEdit: true }).catch(lifecycle.fail);
      engine.functionWaits.followPlan();
      // This engine opened with no function, and so with a runner that cannot call one.
      if (location.functions.size > 0 && !(contexts.home.jobs instanceof FunctionRunner))
        lifecycle.send({ type: 'reload' });
    } finally {
      release();
    }
    await engine.store.flushed();
    return !lifecycle.is('stopping');
  }

  /** Looks at the file once. A version that git put there, and that is held back, counts only if it is `asked` for. */
  look(engine: OpenEngine, asked?: Of<'adopt'>): Promise<void> {
    this.#looking = this.#looking.then(() => this.#look(engine, asked)).catch(engine.lifecycle.fail);
    return this.#looking;
  }

  async #look(engine: OpenEngine, asked?: Pick<Of<'adopt'>, 'by' | 'text'> & { isOwnEdit?: boolean }): Promise<void> {
    let stamp = stampOf(this.#found);
    if (!asked && this.#seen === stamp) return;
    for (
      let before = asked?.isOwnEdit ? stamp : this.#seen;
      before !== undefined && before !== stamp;
      stamp = stampOf(this.#found)
    ) {
      before = stamp;
      await sleep(settleFor);
    }

    let complaint: string | null = null;
    try {
      const found = await this.reread();
      this.#found = found;
      const isAsked = asked && (asked.isOwnEdit || found.held?.location.origin.text === asked.text);
      const location = isAsked ? (found.held?.location ?? found) : found;
      if (asked?.isOwnEdit) this.#found = location;
      complaint = location.held?.warning ?? null;
      const plan =
        location.reading !== undefined && location.origin.text === this.location.origin.text && this.#seen === undefined
          ? this.config.written
          : await location.plan();
      if (plan.name !== this.config.written.name) throw new Refusal('plan', `its name is now "${plan.name}"`, '');
      if (!isSamePlan(plan, this.config.written) || !(location.held || hasSameFiles(location, this.location))) {
        await requireAgents(plan, location);
        requireCompatiblePlan(location, plan, engine.view());
        if (!onlyChangesTasks(engine, plan)) await requireUnattended(location, plan, this.config);
        if (plan.repos) await requireRepositories(location, plan);
        this.#next = { location, plan, by: asked?.by };
      }
    } catch (error) {
      complaint = `The plan file cannot be used, so the run goes on with its last good version: ${messageOf(error).slice(0, 1000)}`;
    }
    if (engine.lifecycle.is('ended')) return;
    this.#seen = stamp;
    engine.records.warn('plan', complaint);
    if (!this.#next || engine.lifecycle.is('stopping')) return;
    if (!onlyChangesTasks(engine, this.#next.plan) || !hasSameFiles(this.#next.location, this.location))
      return engine.lifecycle.send({ type: 'reload' });
    const { location, plan, by } = this.#next;
    [this.location, this.#next] = [location, undefined];
    await reviseTasks(engine, plan, () => storePlan(location, engine, plan, by));
    this.onRevised(engine);
  }

  /** Keeps looking while `use` runs, and once more at its end. If that last look finds new tasks, `use` runs again. */
  async during(engine: OpenEngine, use: () => Promise<unknown>): Promise<void> {
    await this.look(engine);
    for (let isDue = true; isDue; ) {
      const timer = setInterval(() => this.look(engine), 1000);
      await use().finally(() => clearInterval(timer));
      const { written } = this.config;
      await this.look(engine);
      isDue = this.config.written !== written;
    }
    await engine.lifecycle.unlessEnded(Promise.all([this.#looking, this.#adding]));
  }

  /** Makes the newest good version the one that the run works from. No engine may be open. */
  advance(): { by?: string } {
    const by = this.#next?.by;
    if (this.#next) {
      this.location = this.#next.location;
      this.config.revise(this.#next.plan, this.location.isFromGit);
    }
    this.#next = undefined;
    return { by };
  }
}
