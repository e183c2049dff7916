import { isDeepStrictEqual } from 'node:util';
import type { Granted, Wants } from '../../machines/acquire.js';
import { keyOf, ownerOf } from '../../machines/keys.js';
import { nextInQueue } from '../../machines/landing/queue.js';
import { present } from '../../machines/present.js';
import { type Capacity, Pool } from '../../machines/run/pool.js';
import { Schedule } from '../../machines/run/schedule.js';
import { is, isUnderWay, standingOf } from '../../machines/tags.js';
import { withNeeds } from '../../plan/graph.js';
import { planIn, reposOf } from '../../plan/repositories.js';
import { waveOf, withBarriers } from '../../plan/waves.js';
import { sendToTask } from '../runtime/machine-registry.js';
import { policyOf, wavePolicyOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import { ConcurrencyWarmup } from './concurrency-warmup.js';
import { Occupancy } from './occupancy.js';

interface Waiter {
  wants: Wants;
  grant(event: Granted): void;
}

/** Takes a task out of the merge queue, and so through its gates again. */
const forTighterGates = { kind: 'stop', by: 'the plan', why: 'it has tightened a gate' } as const;

/**
 * Carries events between machines. After every change it looks at their snapshots and sends what follows from them:
 * a place in the merge queue, a seat or a workspace, an admission. It remembers nothing that a restart could lose.
 */
export class Scheduler {
  /** Which task is next. It is built anew when the plan's tasks change. */
  schedule = new Schedule([]);
  /** Whether tasks that are ready start by themselves, as they do under `run`. */
  isAdmitting = false;
  /** Each rule sends at most one event, and returns whether it did. The first has priority. */
  readonly rules = [() => this.#reopenWave(), () => this.#moveQueues(), () => this.#grant(), () => this.#admitNext()];
  /** No task is admitted while any of these holds. */
  readonly holds: Array<() => boolean> = [];
  readonly warmup: ConcurrencyWarmup;
  readonly occupancy: Occupancy;
  readonly #pool: Pool;
  readonly #waiters = new Set<Waiter>();
  /** Tasks whose steps at `start` have yet to ask for their seat. */
  readonly #unplanned = new Set<string>();
  #until: string | undefined;
  #lastTicket = 0;
  #isDue = false;
  readonly #queueHolders = new Set<object>();
  readonly #watchers = new Map<() => boolean, () => void>();

  constructor(
    private readonly uses: Uses<'config' | 'machines' | 'records' | 'lifecycle'>,
    worktreeCost = 0,
  ) {
    const { config, machines } = uses;
    // An install may take any time, and the warm-up does not time it.
    const installs = reposOf(config.plan).some((repo) => planIn(config.plan, repo).setup.length > 0);
    this.warmup = new ConcurrencyWarmup(installs ? 0 : worktreeCost, () => this.followSettings());
    this.#pool = new Pool(this.#capacity(), (owner) => config.repoOf(owner));
    this.occupancy = new Occupancy(machines, this.#pool);

    machines.task.subscribe((name, state) => {
      this.schedule.update(name, standingOf(state));
      const isUnplanned = state && is(state, 'planning') && !machines.steps.states.has(keyOf(state.context));
      this.#unplanned[isUnplanned ? 'add' : 'delete'](name);
    });
    machines.wave.subscribe((name, state) => this.schedule.update(name, standingOf(state)));
    machines.steps.subscribe((name) => this.#unplanned.delete(ownerOf(name)));
    this.holds.push(() => [...this.#unplanned].some((task) => machines.task.isAwake(task)));
    machines.landing.subscribe((_, state) => {
      this.#lastTicket = Math.max(this.#lastTicket, state?.context.ticket ?? 0);
    });
    for (const set of Object.values(machines)) set.subscribe(() => this.dispatchSoon());
  }

  /** These tasks wait for functions that the program has yet to supply. */
  noteLackingFunctions(tasks: ReadonlySet<string>): void {
    this.schedule.withhold(tasks);
    this.occupancy.noteLackingFunctions(tasks);
    this.dispatchSoon();
  }

  #capacity(): Capacity {
    const { config, records } = this.uses;
    const jobs = config.jobs(records.settings());
    return this.warmup.limit({ jobs, checkJobs: config.plan.checkJobs ?? jobs });
  }

  followPlan(): void {
    const { config, machines, records } = this.uses;
    const withdrawn = config.plan.tasks.flatMap(({ id }) => (records.get('entry', id)?.withdrawn ? id : []));
    this.schedule = new Schedule(config.plan.tasks, withdrawn);
    for (const [name, state] of [...machines.task.states, ...machines.wave.states])
      this.schedule.update(name, standingOf(state));
    this.confineTo(this.#until);
    this.followSettings();
  }

  /** Whether any task may start, as opposed to none or only some. */
  get admitsAll(): boolean {
    return this.isAdmitting && this.#until === undefined;
  }

  /** From now on only this task, those that `do` hands over, and what they need may start. */
  confineTo(task: string | undefined): void {
    this.#until = task;
    const { plan, handedOver } = this.uses.config;
    if (task !== undefined) this.schedule.confineTo(withNeeds(withBarriers(plan.tasks), task, ...handedOver));
  }

  /** Passes on changed settings. A task that is not awake hears of them when it is woken. */
  followSettings(): void {
    const { config, machines, records } = this.uses;
    this.#pool.capacity = this.#capacity();
    for (const id of machines.task.unfinished().filter((each) => machines.task.isAwake(each))) {
      const [task, held] = [config.task(id), machines.task.contextOf(id)?.policy];
      const policy = task && policyOf(task, config.plan, records.settings);
      if (policy && policy.inputs === held?.inputs && !isDeepStrictEqual(policy, held))
        machines.task.send(id, { type: 'revise', policy });
      const state = machines.task.states.get(id);
      if (state?.context.tightened && is(state, 'accepting'))
        void machines.landing.insist(keyOf(state.context), { type: 'halt', halt: forTighterGates });
    }
    this.dispatchSoon();
  }

  /** Wakes the unfinished machines of these owners all at once, so that the merge queue is whole before it moves. */
  resume(isMeant: (owner: string) => boolean): void {
    for (const set of Object.values(this.uses.machines))
      for (const name of set.unfinished())
        if (isMeant(ownerOf(name)) && isUnderWay(set.states.get(name))) set.wake(name);
    this.followSettings();
  }

  /** The last place in the merge queue. */
  nextTicket(): number {
    return this.#lastTicket + 1;
  }

  /** Queues a request for a seat, a workspace or locks. Returns the function that withdraws it. */
  request(waiter: Waiter): () => void {
    this.#waiters.add(waiter);
    this.dispatchSoon();
    return () => this.#waiters.delete(waiter);
  }

  /** The task that is next, if there is room for it. */
  admissible(): string | undefined {
    return this.#pool.hasRoomForTask() && !this.holds.some((holds) => holds()) ? this.schedule.next() : undefined;
  }

  admit(id: string): boolean {
    const { config, machines, records } = this.uses;
    if (waveOf(id) !== undefined) {
      const policy = wavePolicyOf(config.plan, records.settings);
      return machines.wave.send(id, { type: 'admit', policy }, { name: id });
    }
    const policy = policyOf(present(config.task(id)), config.plan, records.settings);
    return sendToTask(machines, id, { type: 'admit', policy });
  }

  /** Applies the rules once the machine that changed has finished its transition, so each event takes effect at once. */
  dispatchSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    const { lifecycle } = this.uses;
    queueMicrotask(() => {
      try {
        if (lifecycle.is('scheduling')) this.occupancy.turns.serve();
        while (lifecycle.is('scheduling') && this.rules.some((rule) => rule()));
        for (const [isReached, resolve] of this.#watchers)
          if (isReached() && this.#watchers.delete(isReached)) resolve();
      } catch (error) {
        lifecycle.fail(error);
      }
      this.#isDue = false;
    });
  }

  /** Resolves once this holds of the machines. */
  until(isReached: () => boolean): Promise<void> {
    this.dispatchSoon();
    return new Promise((resolve) => this.#watchers.set(isReached, resolve));
  }

  /** Candidates are still checked, but none lands until the returned function is called. */
  holdQueue(): () => void {
    const holder = {};
    this.#queueHolders.add(holder);
    return () => {
      if (this.#queueHolders.delete(holder)) this.dispatchSoon();
    };
  }

  /** No task starts or lands until the returned function is called. */
  holdTasks(): () => void {
    const [holds, release] = [() => true, this.holdQueue()];
    this.holds.push(holds);
    return () => {
      this.holds.splice(this.holds.indexOf(holds), 1);
      release();
    };
  }

  #reopenWave(): boolean {
    const name = this.schedule.underminedWave();
    return name !== undefined && this.uses.machines.wave.send(name, { type: 'reopen' });
  }

  /** The landings of one repository's merge queue, in order. */
  queueIn(repo: string | undefined) {
    const { landing } = this.uses.machines;
    return landing
      .unfinished()
      .filter((name) => landing.isAwake(name) && this.uses.config.repoOf(name) === repo)
      .map((name) => present(landing.states.get(name)))
      .sort((a, b) => a.context.ticket - b.context.ticket);
  }

  #moveQueues(): boolean {
    const { landing, task } = this.uses.machines;
    const landedAs = (name: string) => {
      const state = landing.states.get(name);
      if (!state) return task.contextOf(ownerOf(name))?.commit ?? undefined;
      return is(state, 'landed') ? state.context.candidate?.commit : undefined;
    };
    return reposOf(this.uses.config.plan).some((repo) => {
      const next = nextInQueue(this.queueIn(repo), landedAs);
      const isHeld = next?.event.type === 'turn' && this.#queueHolders.size > 0;
      return next !== undefined && !isHeld && landing.send(next.name, next.event);
    });
  }

  #grant(): boolean {
    for (const waiter of this.#waiters) {
      const { locks } = waiter.wants;
      const names = Array.isArray(locks) ? locks : this.uses.records.get('list', locks.list)?.checks[locks.index]?.lock;
      const holds = this.#pool.offer({ ...waiter.wants, locks: names ?? [] });
      if (!holds) continue;
      this.#waiters.delete(waiter);
      waiter.grant({ type: 'granted', holds });
      return true;
    }
    return false;
  }

  #admitNext(): boolean {
    const id = this.isAdmitting ? this.admissible() : undefined;
    return id !== undefined && this.admit(id);
  }
}
