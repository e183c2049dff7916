import type { Tally } from '../../machines/effects.js';
import { runName } from '../../machines/keys.js';
import { is, isUnderWay } from '../../machines/tags.js';
import { reposOf } from '../../plan/repositories.js';
import { runPolicyOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from './scheduler.js';

/** The ways to set an engine going: to the end of the run, by one step, or only for what a command has woken. */
export class RunLoop {
  /** Where the run machine's counter starts. Recovery raises it if that machine's record was lost. */
  firstStep = 0;
  /** The removal of a finished run's worktrees. A command waits for it, since the command may need a worktree. */
  tidying: Promise<void> | undefined;
  #endScheduling: ((tally: Tally) => void) | undefined;
  #isDraining = false;
  /** Whether a task has moved, or the plan has changed, since the run machine last counted the tasks. */
  #needsRecount = false;

  constructor(
    private readonly uses: Uses<'config' | 'machines' | 'lifecycle' | 'idle' | 'world' | 'effects'>,
    private readonly scheduler: Scheduler,
    /** These begin to look outside when the run begins to admit tasks. */
    private readonly pollers: Array<{ begin(): void }>,
  ) {
    // A delivery leaves the tip as it was.
    uses.machines.task.subscribe((_, state) => (is(state, 'landed') && state?.context.delivered) || this.followPlan());
  }

  followPlan(): void {
    this.#needsRecount = true;
  }

  get #run() {
    return this.uses.machines.run.states.get(runName);
  }

  #serve(isAdmitting = false): void {
    this.uses.lifecycle.send({ type: 'serve' });
    this.scheduler.isAdmitting = isAdmitting;
    this.scheduler.dispatchSoon();
  }

  /** The run machine's `schedule` effect. `drain` ends it when the engine is idle. */
  schedule(): Promise<Tally> {
    if (this.#isDraining) this.#serve(true);
    for (const poller of this.pollers) poller.begin();
    return new Promise((resolve) => {
      this.#endScheduling = resolve;
    });
  }

  #resumeRun(): boolean {
    const { config, machines } = this.uses;
    const policy = runPolicyOf(config.plan);
    machines.run.wake(runName, { policy, step: this.firstStep });
    return machines.run.send(runName, { type: 'resume', policy });
  }

  /** Runs until nothing more can run, or nothing more that `until` needs. Under `watch` it runs until it is stopped. */
  async drain(until?: string): Promise<void> {
    this.scheduler.confineTo(until);
    this.#isDraining = true;
    this.#serve();
    this.scheduler.resume(() => true);
    // A signal that came first must not leave a run that was done looking interrupted.
    if (!this.uses.lifecycle.halt || !is(this.#run, 'done')) this.#resumeRun();
    let isTidy = false;
    while (await this.uses.idle.untilIdle()) {
      const endScheduling = this.#endScheduling;
      // Whatever polls goes on by its own clock. It is not told that the engine is idle, which asks for a last look.
      if (endScheduling && this.uses.config.watches) {
        await this.uses.effects.pause(undefined);
        continue;
      }
      this.#endScheduling = undefined;
      if (endScheduling) {
        this.#serve();
        this.#needsRecount = false;
        endScheduling(this.scheduler.schedule.tally());
      } else if (this.#isOutOfDate() && this.#resumeRun()) isTidy = false;
      else if (isTidy || !is(this.#run, 'done')) break;
      else {
        this.tidying = this.#removeWorktrees();
        await this.tidying.finally(() => {
          this.tidying = undefined;
        });
        isTidy = true;
      }
    }
  }

  async #removeWorktrees(): Promise<void> {
    const { config, machines, world } = this.uses;
    const { steps } = machines;
    for (const repo of reposOf(config.plan)) {
      const here = steps.unfinished().filter((name) => config.repoOf(name) === repo);
      // Deleting installed packages can take a minute, and nobody needs to wait for that.
      await world.removeWorktrees(
        new Set(here.flatMap((name) => steps.contextOf(name)?.holds.workspace ?? [])),
        repo,
        true,
      );
    }
  }

  /** Whether a command came in, or the plan grew, after the run machine last counted the tasks. */
  #isOutOfDate(): boolean {
    const { blocked, unfinished } = this.scheduler.schedule.tally();
    if (is(this.#run, 'refused')) return false;
    if (this.scheduler.admissible() !== undefined) return true;
    if (is(this.#run, 'done')) return blocked + unfinished > 0 || this.#needsRecount;
    // What follows from the task's move, such as a delivery, may happen only while the run machine is scheduling.
    if (this.#needsRecount && unfinished > 0) return true;
    return blocked + unfinished === 0 && this.#run?.context.reason === null;
  }

  /** Serves the machines that are awake, and admits no task. With `start`, it first checks the base and makes the branch. */
  serveOnly(start = true): Promise<boolean> {
    this.#serve();
    if (start) {
      this.scheduler.resume((owner) => owner === runName);
      this.#resumeRun();
    }
    return this.uses.idle.untilIdle();
  }

  /** Advances one task until its path changes, and then ends the engine. */
  async step(wanted?: string): Promise<void> {
    const { scheduler } = this;
    const { machines, config, lifecycle, idle } = this.uses;
    if (!(await this.serveOnly()) || !is(this.#run, 'scheduling')) return;

    const before = new Map(machines.task.states);
    machines.task.subscribe((id, state) => {
      if (state && (before.has(id) ? state.path !== before.get(id)?.path : !is(state, 'pending')))
        lifecycle.send({ type: 'close' });
    });
    const underWay = config.plan.tasks.map(({ id }) => id).filter((id) => isUnderWay(before.get(id)));
    for (const id of wanted ? [wanted] : [...underWay, scheduler.schedule.next()]) {
      if (id === undefined) continue;
      if (scheduler.schedule.isReady(id)) scheduler.admit(id);
      else scheduler.resume((owner) => owner === id);
      if (!(await idle.untilIdle())) return;
    }
    if (!wanted) await this.drain();
  }
}
