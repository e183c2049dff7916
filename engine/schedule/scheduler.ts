import { isDeepStrictEqual } from 'node:util';
import { type Granted, present, type Wants } from '../../machines/effects.js';
import { idOf, ownerOf } from '../../machines/keys.js';
import { nextInQueue } from '../../machines/landing/queue.js';
import { type Capacity, Pool } from '../../machines/run/pool.js';
import { Schedule } from '../../machines/run/schedule.js';
import { nothingHeld } from '../../machines/values.js';
import type { Plan, Task } from '../../plan/plan.js';
import { planIn, repoOf, reposOf } from '../../plan/repositories.js';
import { waveOf } from '../../plan/waves.js';
import type { MachineRegistry } from '../runtime/machine-registry.js';
import { policyOf, wavePolicyOf } from '../runtime/policy.js';
import type { RunConfig } from '../runtime/run-config.js';
import type { RunRecords } from '../runtime/run-records.js';
import { ConcurrencyWarmup } from './concurrency-warmup.js';
import { FileTurns } from './file-turns.js';

interface Waiter {
  wants: Wants;
  grant(event: Granted): void;
}

/**
 * Carries events between machines. After every change it looks at their snapshots and sends what follows from them:
 * a grant, a place in the merge queue, an admission. It remembers nothing that a restart could lose.
 */
export class Scheduler {
  readonly schedule: Schedule;
  readonly warmup: ConcurrencyWarmup;
  readonly turns: FileTurns;
  /** What it may send. While it is `closed`, machines come to rest at their next wait. */
  mode: 'frozen' | 'closed' | 'serving' | 'admitting' = 'closed';
  readonly #pool: Pool;
  readonly #tasks: Map<string, Task>;
  readonly #waiters = new Set<Waiter>();
  /** Readers that wait for a person, such as for a higher budget. */
  readonly #heldUp = new Set<string>();
  #lastTicket = 0;
  #isDue = false;

  constructor(
    private readonly plan: Plan,
    private readonly config: RunConfig,
    private readonly machines: MachineRegistry,
    private readonly records: RunRecords,
    private readonly onError: (error: unknown) => void,
    worktreeCost = 0,
  ) {
    // An install may take any time, and is no job that the ramp hears of.
    const installs = reposOf(plan).some((repo) => planIn(plan, repo).setup.length > 0);
    this.warmup = new ConcurrencyWarmup(installs ? 0 : worktreeCost, () => this.revise());
    this.schedule = new Schedule(plan.tasks);
    this.#tasks = new Map(plan.tasks.map((task) => [task.id, task]));
    this.#pool = new Pool(this.#capacity(), (owner) => repoOf(plan, owner));
    this.turns = new FileTurns(machines, {
      isReaderHeldUp: (task) => this.#isReaderHeldUp(task),
      noteParking: (task) => this.#noteHolds(task),
    });

    machines.task.subscribe((name, state) => {
      this.schedule.update(name, state?.path ?? 'pending');
      this.#noteHolds(name);
      this.wake();
    });
    machines.check.subscribe((name, state) => {
      this.#pool.update(idOf('check', name), state?.context.holds ?? nothingHeld);
      this.wake();
    });
    machines.reading.subscribe((name, state) => {
      this.#pool.update(idOf('reading', name), state?.context.holds ?? nothingHeld, true);
      if (state?.path === 'heldUp' && state.context.holdUp?.until === undefined) this.#heldUp.add(name);
      else this.#heldUp.delete(name);
      this.#noteHolds(ownerOf(name));
      this.wake();
    });
    machines.wave.subscribe((name, state) => {
      this.schedule.update(name, state?.path ?? 'pending');
      this.wake();
    });
    machines.landing.subscribe((_, state) => {
      this.#lastTicket = Math.max(this.#lastTicket, state?.context.ticket ?? 0);
      this.wake();
    });
  }

  #isReaderHeldUp(task: string): boolean {
    return [...this.#heldUp].some((name) => ownerOf(name) === task);
  }

  /** A task that waits for a person, itself or through another, leaves room for the work that can still go on. */
  #noteHolds(task: string): void {
    const state = this.machines.task.states.get(task);
    const isIdle =
      /^(pending|blocked)$|\.(question|manual|claimed|approving)$/.test(state?.path ?? 'pending') ||
      this.#isReaderHeldUp(task) ||
      this.turns.isParked(task);
    this.#pool.update(idOf('task', task), state?.context.holds ?? nothingHeld, isIdle);
  }

  #capacity(): Capacity {
    const jobs = this.config.jobs(this.records.settings());
    return this.warmup.limit({ jobs, checkJobs: this.plan.checkJobs ?? jobs });
  }

  /** Passes on changed settings. A task that is not awake hears of them when it is. */
  revise(): void {
    this.#pool.capacity = this.#capacity();
    const { task: family } = this.machines;
    for (const id of family.unfinished().filter((each) => family.isAwake(each))) {
      const [task, held] = [this.#tasks.get(id), family.states.get(id)?.context.policy];
      const policy = task && policyOf(task, this.plan, this.records.settings);
      if (policy && policy.inputs === held?.inputs && !isDeepStrictEqual(policy, held))
        family.send(id, { type: 'revise', policy });
    }
    this.wake();
  }

  nextTicket(): number {
    return this.#lastTicket + 1;
  }

  /** Gives the function that withdraws the request. */
  request(waiter: Waiter): () => void {
    this.#waiters.add(waiter);
    this.wake();
    return () => this.#waiters.delete(waiter);
  }

  /** The task that is next, if there is room for it. */
  admissible(): string | undefined {
    return this.#pool.hasRoomForTask() ? this.schedule.next() : undefined;
  }

  admit(id: string): boolean {
    if (waveOf(id) !== undefined) {
      return this.machines.wave.send(
        id,
        { type: 'admit', policy: wavePolicyOf(this.plan, this.records.settings) },
        { name: id },
      );
    }
    return this.machines.task.send(
      id,
      { type: 'admit', policy: policyOf(present(this.#tasks.get(id)), this.plan, this.records.settings) },
      { name: id },
    );
  }

  /** It acts once the machine that changed has finished its transition, so that each event takes effect at once. */
  wake(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      try {
        if (this.#isOpen()) this.turns.serve();
        while (this.#isOpen() && (this.#reopenWave() || this.#moveQueues() || this.#grant() || this.#admitNext()));
      } catch (error) {
        this.onError(error);
      }
      this.#isDue = false;
    });
  }

  #isOpen(): boolean {
    return this.mode === 'serving' || this.mode === 'admitting';
  }

  #reopenWave(): boolean {
    const name = this.schedule.underminedWave();
    return name !== undefined && this.machines.wave.send(name, { type: 'reopen' });
  }

  /** Each repository has a queue of its own. */
  #moveQueues(): boolean {
    return reposOf(this.plan).some((repo) => this.#moveQueue(repo));
  }

  #moveQueue(repo: string | undefined): boolean {
    const { landing } = this.machines;
    const queue = landing
      .unfinished()
      .filter((name) => landing.isAwake(name) && repoOf(this.plan, ownerOf(name)) === repo)
      .map((name) => present(landing.states.get(name)))
      .sort((a, b) => a.context.ticket - b.context.ticket);
    const next = nextInQueue(queue, (name) => {
      const state = landing.states.get(name);
      if (!state) return this.machines.task.states.get(ownerOf(name))?.context.commit ?? undefined;
      return state.path === 'landed' ? state.context.candidate?.commit : undefined;
    });
    return next !== undefined && landing.send(next.name, next.event);
  }

  #grant(): boolean {
    for (const waiter of this.#waiters) {
      const { locks } = waiter.wants;
      const names = Array.isArray(locks) ? locks : (this.records.list(locks.list)?.checks[locks.index]?.lock ?? []);
      const holds = this.#pool.offer({ ...waiter.wants, locks: names });
      if (!holds) continue;
      this.#waiters.delete(waiter);
      waiter.grant({ type: 'granted', holds });
      return true;
    }
    return false;
  }

  #admitNext(): boolean {
    const id = this.mode === 'admitting' ? this.admissible() : undefined;
    return id !== undefined && this.admit(id);
  }
}
