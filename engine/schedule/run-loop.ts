import type { Tally } from '../../machines/effects.js';
import { runName } from '../../machines/keys.js';
import { standingOf } from '../../machines/run/schedule.js';
import { withNeeds } from '../../plan/graph.js';
import { reposOf } from '../../plan/repositories.js';
import { withBarriers } from '../../plan/waves.js';
import type { Engine } from '../engine.js';
import { runPolicyOf } from '../recovery/changed-repos.js';

/** The ways to set an engine going: to the end of the run, by one step, or only for what a command has woken. */
export class RunLoop {
  /** The removal of a finished run's worktrees. A command waits for it, since it may put one to use. */
  tidying: Promise<void> | undefined;
  #conclude: ((tally: Tally) => void) | undefined;
  #mayAdmit = false;
  /** Since the run machine last counted. */
  #hasTaskMoved = false;

  constructor(private readonly engine: Engine) {
    engine.machines.task.subscribe(() => {
      this.#hasTaskMoved = true;
    });
  }

  #serve(mode: 'serving' | 'admitting'): void {
    if (this.engine.halt || this.engine.gate.signal.aborted) return;
    this.engine.scheduler.mode = mode;
    this.engine.scheduler.wake();
  }

  /** The run machine's `schedule` effect. */
  admitUntilRest(): Promise<Tally> {
    if (this.#mayAdmit) this.#serve('admitting');
    return new Promise((resolve) => {
      this.#conclude = resolve;
    });
  }

  #resumeRun(): boolean {
    const policy = runPolicyOf(this.engine.plan);
    this.engine.machines.run.wake(runName, { policy, step: this.engine.firstStep });
    return this.engine.machines.run.send(runName, { type: 'resume', policy });
  }

  /** Runs until nothing more can run, or nothing more that `until` needs. */
  async drain(until?: string): Promise<void> {
    const wanted = until === undefined ? undefined : withNeeds(withBarriers(this.engine.plan.tasks), until);
    if (wanted) this.engine.scheduler.schedule.confineTo(wanted);
    this.#mayAdmit = true;
    this.#serve('serving');
    this.engine.wake(() => true);
    // A signal that came first must not leave a run that was done looking interrupted.
    if (!this.engine.halt || this.engine.runPath !== 'done') this.#resumeRun();
    let isTidy = false;
    while (await this.engine.rest()) {
      const conclude = this.#conclude;
      this.#conclude = undefined;
      if (conclude) {
        this.#serve('serving');
        this.#hasTaskMoved = false;
        conclude(this.engine.scheduler.schedule.tally());
      } else if (this.#isOutOfDate() && this.#resumeRun()) isTidy = false;
      else if (isTidy || this.engine.runPath !== 'done') break;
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
    // Deleting installed packages can take a minute, and nobody needs to wait for that.
    for (const repo of reposOf(this.engine.plan)) await this.engine.world.removeWorktrees(new Set(), repo, true);
  }

  /** A command came in, or the plan grew, after the run machine last counted. */
  #isOutOfDate(): boolean {
    const { schedule } = this.engine.scheduler;
    const { blocked, unfinished } = schedule.tally();
    if (this.engine.runPath === 'starting.refused') return false;
    if (this.engine.scheduler.admissible() !== undefined) return true;
    if (this.engine.runPath === 'done') return blocked + unfinished > 0 || this.#hasTaskMoved;
    // What follows from its move, such as a delivery, may happen only while the run machine is running.
    if (this.#hasTaskMoved && unfinished > 0) return true;
    return blocked + unfinished === 0 && this.engine.machines.run.states.get(runName)?.context.reason === null;
  }

  /** Serves whatever is woken, and admits nothing. With `start`, it first brings the run as far as its tasks. */
  async serveOnly(start = true): Promise<boolean> {
    this.#serve('serving');
    if (start) {
      this.engine.wake((owner) => owner === runName);
      this.#resumeRun();
    }
    return this.engine.rest();
  }

  /** Advances one task until its path changes. It gives the task's id, or undefined if nothing could move. */
  async step(wanted?: string): Promise<string | undefined> {
    const { machines, scheduler } = this.engine;
    if (!(await this.serveOnly()) || this.engine.runPath !== 'running') return undefined;

    let moved: string | undefined;
    const before = new Map([...machines.task.states].map(([id, { path }]) => [id, path]));
    machines.task.subscribe((id, state) => {
      if (!state || state.path === (before.get(id) ?? 'pending') || moved) return;
      moved = id;
      this.engine.gate.shut();
    });
    const started = this.engine.plan.tasks
      .map(({ id }) => id)
      .filter((id) => standingOf(before.get(id) ?? 'pending') === 'started');
    for (const id of wanted ? [wanted] : [...started, scheduler.schedule.next()]) {
      if (id === undefined) continue;
      if (scheduler.schedule.isReady(id)) scheduler.admit(id);
      else this.engine.wake((owner) => owner === id);
      if (!(await this.engine.rest())) return moved;
    }
    if (!wanted) await this.drain();
    return moved;
  }
}
