import { failureOf, Outage } from '../../actors/forge/outage.js';
import { keyOf, runName } from '../../machines/keys.js';
import { is, isUnderWay } from '../../machines/tags.js';
import { isSyncName, syncName, withSyncs } from '../../machines/task/sync.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { inRepo, planIn, reposOf } from '../../plan/repositories.js';
import { repoSuffix } from '../format.js';
import { reopenTask } from '../runtime/machine-registry.js';
import { policyOf } from '../runtime/policy.js';
import type { Runtime } from '../runtime/runtime.js';
import { nextPoll } from '../runtime/settings.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { requireTask } from '../unknown-task.js';
import type { Outages } from './outages.js';
import { arrivedIn, type Books, type Past, settleTasks } from './settle.js';
import type { TaskDeliveries } from './task-deliveries.js';

export interface SyncTerms {
  /** A person asked, so a sync that ended badly is tried again. */
  isAsked: boolean;
  fetches: boolean;
  mayRepair: boolean;
  into?: string;
}

/** Keeps the run in step with its base: notes what the base has of the tasks, and starts the syncs that take its commits. */
export class BaseFollower {
  /** Why each repository's upstream could not be fetched, and the names of its lines, as of the last look. */
  readonly surveys = new Map<string | undefined, { lines: string[]; failure?: string }>();
  readonly books: Books;
  #turn: Promise<unknown> = Promise.resolve();
  /** Looks that must end before another task starts, since they may find that it is done. */
  #pressing = 0;
  #isPolling = false;
  #settledPlan: Plan | undefined;

  constructor(
    private readonly uses: Runtime,
    private readonly scheduler: Scheduler,
    private readonly outages: Outages,
    private readonly deliveries: Pick<TaskDeliveries, 'mayHaveMerge' | 'proposedIn'>,
    past: Past,
  ) {
    const { config, machines, records, world } = uses;
    this.books = {
      ...past,
      plan: () => config.plan,
      tasks: machines.task.states,
      deliveries: () => machines.delivery.states.values(),
      policyOf: (task) => policyOf(task, config.plan, records.settings),
      findDone: (asked) => world.findDone({ ...asked, mayFetch: true }),
      correct: (task, correction) => reopenTask(machines, task, correction),
    };
    // A task that started now would build on a tip that is about to change.
    scheduler.holds.push(() => this.#pressing > 0 || reposOf(config.plan).some((repo) => this.isMoving(repo)));
    machines.task.subscribe((name, state) => isSyncName(name) && is(state, 'landed') && this.#lookSoon(false));
    machines.delivery.subscribe((_, state) => is(state, 'delivered') && !state?.context.whole && this.#lookSoon(false));
  }

  /** Whether the repository's sync is under way, and waits for no person and no limit. */
  isMoving(repo: string | undefined): boolean {
    const name = syncName(repo);
    const state = this.uses.machines.task.states.get(name);
    return isUnderWay(state) && !is(state, 'heldUp', 'backingOff') && !this.scheduler.occupancy.waitsForPerson(name);
  }

  get #isScheduling(): boolean {
    const { machines, lifecycle } = this.uses;
    return (
      machines.run.isAwake(runName) && is(machines.run.states.get(runName), 'scheduling') && !lifecycle.is('stopping')
    );
  }

  /** Runs one look at a time, and keeps the engine busy meanwhile. */
  #inTurn<Result>(look: () => Promise<Result>): Promise<Result> {
    const before = this.#turn;
    const result = this.uses.idle.busyWith(() => before.then(look));
    this.#turn = result.catch(() => {});
    return result;
  }

  /** Called each time that the run begins to admit tasks. */
  begin(): void {
    this.#lookSoon(true);
    if (this.uses.config.follows && !this.#isPolling) this.#poll().catch(this.uses.lifecycle.fail);
  }

  followPlan(): void {
    if (this.#settledPlan && this.#settledPlan !== this.uses.config.written) this.#lookSoon(false);
  }

  /** Asks git about the tasks that a source has added, before any of them starts. */
  reconsider(): void {
    this.#lookSoon(false);
  }

  #lookSoon(fetches: boolean): void {
    if (!this.#isScheduling) return;
    this.#pressing++;
    this.#settledPlan = this.uses.config.written;
    this.#lookUntilSure(fetches).then((isSure) => {
      if (!isSure) return;
      this.#pressing--;
      this.scheduler.dispatchSoon();
    }, this.uses.lifecycle.fail);
  }

  async #poll(): Promise<void> {
    const { effects, clock, config, lifecycle } = this.uses;
    this.#isPolling = true;
    while (!lifecycle.is('stopping')) {
      await effects.pause(nextPoll(config.plan, clock.now()), lifecycle.idleness.next);
      if (this.#isScheduling) await this.#lookUntilSure(true);
    }
  }

  /** A shallow clone cannot tell what is done until it has reached the remote. A watch waits, until it stops. */
  async #lookUntilSure(fetches: boolean): Promise<boolean> {
    const { effects, clock, config, lifecycle } = this.uses;
    do {
      try {
        await this.#inTurn(() => this.#look(fetches));
        this.outages.note('history', undefined);
        return true;
      } catch (error) {
        if (!(error instanceof Outage && config.watches)) throw error;
        this.outages.note('history', failureOf(error));
      }
      await effects.pause(nextPoll(config.plan, clock.now()));
    } while (!lifecycle.is('stopping'));
    return false;
  }

  async #look(fetches: boolean): Promise<void> {
    const { config, machines } = this.uses;
    await this.#settle();
    if (!this.scheduler.isAdmitting) return;
    const missing = [...machines.task.states.values()].flatMap(({ context }) =>
      context.delivered?.isMissing ? context : [],
    );
    const hasWork = this.scheduler.schedule.tally().unfinished > 0;
    for (const repo of reposOf(config.plan)) {
      const isBehind = hasWork && missing.some(({ policy }) => policy?.repo === repo);
      if (config.follows || isBehind) await this.#beginSync(repo, { isAsked: false, fetches, mayRepair: true });
    }
  }

  async #settle(into?: string): Promise<void> {
    const { records, lifecycle } = this.uses;
    const correct: Books['correct'] = (task, correction) =>
      lifecycle.is('ended') || this.books.correct(task, correction);
    const { arrivals, refs } = await settleTasks({ ...this.books, correct }, into);
    if (lifecycle.is('ended')) return;
    for (const arrival of arrivals) {
      const tasks = [...(records.get('arrival', arrival.commit)?.tasks ?? []), ...arrival.tasks];
      records.put('arrival', arrival.commit, { ...arrival, tasks });
    }
    for (const [repo, stood] of into === undefined ? refs : [])
      if (JSON.stringify(records.get('looked', repoSuffix(repo))?.refs) !== JSON.stringify(stood))
        records.put('looked', repoSuffix(repo), { refs: stood });
  }

  settle(into?: string): Promise<void> {
    return this.#inTurn(() => this.#settle(into));
  }

  /** Starts a sync in the repository, or goes on with one. Returns false if there is nothing to take. */
  takeBase(repo: string | undefined, terms: SyncTerms): Promise<boolean> {
    return this.#inTurn(async () => {
      await this.#settle(terms.into);
      return this.#beginSync(repo, terms);
    });
  }

  async #survey(repo: string | undefined, keptAs: string, { fetches, into }: SyncTerms) {
    const { world, records } = this.uses;
    const note = fetches && records.get('pull', repo);
    const unknown = note && (await world.followPull({ repo, note }).then(() => undefined, unlessRefusal));
    const [arrived, proposed] = [arrivedIn(this.books), this.deliveries.proposedIn(repo)];
    const survey = await world.surveySync({ repo, keptAs, fetches, into, arrived, proposed });
    if (fetches) await this.#settle(into);
    const failure = fetches ? (survey.failure?.message ?? unknown) : this.surveys.get(repo)?.failure;
    if (fetches) this.outages.note(`base${repoSuffix(repo)}`, survey.failure);
    this.surveys.set(repo, { lines: survey.lines, failure: failure || undefined });
    return survey;
  }

  async #beginSync(repo: string | undefined, terms: SyncTerms): Promise<boolean> {
    const { config, machines, records, lifecycle } = this.uses;
    const name = syncName(repo);
    const stateOf = () => machines.task.states.get(name);
    // Nothing has been spent on a sync that nobody has claimed, so a newer one may take its place.
    const isUntouched = () => is(stateOf(), 'awaitsClaim') && stateOf()?.context.execution === null;
    const isHeld = () =>
      stateOf()?.context.sync !== undefined && !is(stateOf(), 'finished', 'blocked') && !isUntouched();
    if (isHeld()) return true;
    // The sync's record may have been lost, and a key is never used twice.
    const step = Math.max((stateOf()?.context.step ?? 0) + 100, records.nextTicket() + 100);
    const { next, awaitsPull } = await this.#survey(repo, keyOf({ name, step }), terms);
    if (lifecycle.is('stopping')) return false;
    const failure = this.surveys.get(repo)?.failure;
    records.warn(
      `fetch ${repo}`,
      failure ? `The base${inRepo(repo)} is only as it was last fetched. ${failure}` : null,
    );
    // The next poll takes the pull request's resolution, so that nobody is paid for the same conflict here.
    if (awaitsPull && config.follows && !terms.isAsked) return false;
    if (next && !terms.isAsked && (await this.deliveries.mayHaveMerge(repo))) return false;
    if (lifecycle.is('stopping')) return false;
    if (isHeld()) return true;

    const last = stateOf()?.context.sync;
    // A repair that has failed is not paid for again at each push, but only once its conflict is gone or a person asks.
    const isCured = !next || (last?.hasConflicts && !next.hasConflicts);
    if (last && is(stateOf(), 'blocked') && !terms.isAsked && !isCured) return true;
    const isSame = next !== undefined && last?.base.commit === next.base.commit && !is(stateOf(), 'landed');
    if (isSame && isUntouched()) return true;
    if (isSame && !terms.isAsked && last.mayRepair) return false;
    if (isSame && terms.mayRepair && machines.task.send(name, { type: 'retry', by: 'ashore sync' })) return true;
    if (stateOf() && !is(stateOf(), 'finished', 'pending')) {
      const halt = { kind: 'skip', by: 'ashore sync', why: 'the base has moved on' } as const;
      await machines.task.insist(name, { type: 'halt', halt });
    }
    if (!next) {
      if (last?.refusal) reopenTask(machines, name, { type: 'renew' });
      return false;
    }

    const undelivered = config.plan.tasks.flatMap(({ id, repo: own }) => {
      const { commit, delivered } = machines.task.contextOf(id) ?? {};
      return commit && !delivered && own === repo && id !== name ? id : [];
    });
    const mustProbe = !planIn(config.plan, repo).baseMayFail;
    const sync = { ...next, undelivered: undelivered.slice(-20), mayRepair: terms.mayRepair, mustProbe };
    const task = requireTask(
      withSyncs(config.written, (each) => (each === name ? { sync } : undefined)),
      name,
    );
    return reopenTask(machines, name, { type: 'sync', sync, step, policy: this.books.policyOf(task) });
  }
}

const unlessRefusal = (error: unknown) => (error instanceof Refusal ? messageOf(error) : Promise.reject(error));
