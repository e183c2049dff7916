import { isDeepStrictEqual } from 'node:util';
import type { Spending } from '../../actors/agents/spending.js';
import type { Ceiling } from '../../actors/jobs/ceiling.js';
import type { Spend } from '../../machines/execution.js';
import { ownerOf, stepsOf } from '../../machines/keys.js';
import { followedBy, followUpName } from '../../machines/task/follow-up.js';
import type { Price } from '../../plan/agents.js';
import { type Budget, hasCap, periodAround } from '../../plan/budget.js';
import { recordIds } from '../format.js';
import type { Uses } from '../runtime/runtime.js';
import { budgetOf } from '../runtime/settings.js';
import { allowanceOf, type DatedCharge, nothingSpent, type Overrun, overrunOf, plus, spentUnder } from './caps.js';
import type { DraftCharges } from './draft-charges.js';
import { Account, type Charge, type Figures } from './spend.js';

const lookEvery = 500;

/** A budget, and what counts towards it. It is the run's, unless it names a task. */
interface Cap {
  budget: Budget;
  spent: Figures;
  task?: string;
  /** How many running jobs it holds. */
  jobs: number;
}

interface Running {
  price: Price | undefined;
  spending?: Spending;
  /** Its own part of `spending`, which may cover a whole conversation. */
  share: Figures;
  ceiling?: Ceiling;
}

/**
 * Sums what the run and each task have spent, and stops a running agent that goes over either budget. `AgentLimits`
 * lets no new one start.
 */
export class SpendTracker {
  readonly #account = new Account();
  /** By task. `step` is the task's step that called for the job. */
  readonly #charges = new Map<string, Array<DatedCharge & { step: number }>>();
  /** The run's sum for the period that was last asked about, so that no look goes through every charge. */
  #period: { from: number; to: number; spent: Figures } | undefined;
  readonly #paidRoles = new Set<string>();
  readonly #running = new Map<string, Running>();

  constructor(
    private readonly uses: Uses<
      'config' | 'records' | 'store' | 'world' | 'clock' | 'effects' | 'lifecycle' | 'machines'
    >,
    private readonly drafts?: DraftCharges,
    private readonly earlier: () => DatedCharge[] = () => [],
  ) {
    const stored = [...uses.store.records.values()].filter(({ id }) => id.startsWith(recordIds.spend));
    for (const { id, at } of stored.sort((a, b) => a.seq - b.seq)) {
      const key = id.slice(recordIds.spend.length);
      const charge = uses.records.get('spend', key);
      if (!charge) continue;
      this.#account.count(charge);
      this.#note(key, charge, at);
    }
  }

  #note(key: string, { task, role, usage, at: spentAt }: Charge, storedAt: number): void {
    if (usage.usd + usage.tokens > 0) this.#paidRoles.add(role);
    const at = spentAt ?? storedAt;
    const own = this.#charges.get(task) ?? [];
    own.push({ at, task, ...usage, step: Number.parseInt(stepsOf(key), 10) });
    this.#charges.set(task, own);
    const period = this.#period;
    if (period && at >= period.from && at < period.to) period.spent = plus(period.spent, usage);
  }

  charge(key: string, role: string, spend: Spend | null): void {
    const { records, clock } = this.uses;
    if (!spend || records.get('spend', key)) return;
    const charge = this.#account.charge(ownerOf(key), role, spend);
    records.put('spend', key, charge);
    this.#note(key, charge, clock.now());
  }

  hasCharged(role: string): boolean {
    return this.#paidRoles.has(role);
  }

  /** Stores what `draft` has spent since the last look. */
  takeDrafts(): void {
    const { records, store, lifecycle, clock } = this.uses;
    for (const { name, charge, remove } of this.drafts?.waiting() ?? []) {
      if (!records.get('spend', name)) {
        records.put('spend', name, charge);
        this.#account.count(charge);
        this.#note(name, charge, clock.now());
      }
      store.flushed().then(remove).catch(lifecycle.fail);
    }
  }

  #spentByRun({ per }: Budget): Figures {
    if (!per) return this.#account.spent;
    const now = this.uses.clock.now();
    const { from, to } = periodAround(per, now);
    if (this.#period?.from !== from || this.#period.to !== to)
      this.#period = { from, to, spent: spentUnder(per, now, [...this.#charges.values()].flat(), this.earlier) };
    return this.#period.spent;
  }

  /** A task pays for its follow-ups, and keeps its charges if it is renamed. One that was given new work starts from nothing. */
  #spentByTask(task: string, { per }: Budget): Figures {
    const context = this.uses.machines.task.contextOf(task);
    const ids = [...new Set([...(context?.formerly ?? []), task])];
    const own = ids
      .flatMap((id) => this.#charges.get(id) ?? [])
      .filter(({ step }) => step > (context?.renewedAt ?? -1));
    const since = context?.renewedAt === undefined ? 0 : (own[0]?.at ?? Number.POSITIVE_INFINITY);
    const followUps = ids.map(followUpName).filter((id) => !ids.includes(id));
    const answers = followUps.flatMap((id) => this.#charges.get(id) ?? []).filter(({ at }) => at >= since);
    const earlier = () => this.earlier().filter((charge) => ids.includes(followedBy(charge.task)));
    return spentUnder(per, this.uses.clock.now(), [...own, ...answers], earlier);
  }

  #budgets(task: string | undefined): { run: Budget; own: Budget } {
    const { config, records } = this.uses;
    const planned = task === undefined ? undefined : config.task(followedBy(task));
    return {
      run: config.budget(records.settings()),
      own: planned ? budgetOf(planned, records.settings(planned.id)) : {},
    };
  }

  /** The caps on an agent that works on this task. They include what running agents have reported so far. */
  #capsOn(owner: string | undefined): Cap[] {
    const task = owner && followedBy(owner);
    this.takeDrafts();
    const { run, own } = this.#budgets(task);
    const cap = (budget: Budget, charged: Figures, jobs: Array<[string, Running]>) => ({
      budget,
      spent: jobs.reduce((sum, [, { share }]) => plus(sum, share), charged),
      jobs: jobs.length,
    });
    const ofRun = cap(run, this.#spentByRun(run), [...this.#running]);
    if (task === undefined || !hasCap(own)) return [ofRun];
    const running = [...this.#running].filter(([key]) => followedBy(ownerOf(key)) === task);
    return [ofRun, { task, ...cap(own, this.#spentByTask(task, own), running) }];
  }

  #isCapped(key: string): boolean {
    return Object.values(this.#budgets(ownerOf(key))).some(hasCap);
  }

  #measure(key: string, job: Running): Spending {
    job.spending = this.uses.world.spendingOf(key, job.price);
    // An earlier engine may have charged the job just before it died.
    if (!this.uses.records.get('spend', key)) job.share = this.#account.measure(job.spending).usage;
    return job.spending;
  }

  /** Says which cap has been reached, if any has, by the very latest reports. */
  overrun(task?: string): Overrun | undefined {
    for (const [key, job] of this.#running) if (this.#isCapped(key)) this.#measure(key, job);
    return this.#overrunOf(this.#capsOn(task));
  }

  /** Of two caps that are reached, it is the one that holds for longer. */
  #overrunOf(caps: Cap[]): Overrun | undefined {
    const now = this.uses.clock.now();
    const reached = caps.flatMap((cap) => overrunOf(cap.budget, cap.spent, now, cap.task) ?? []);
    const endOf = ({ renewsAt = Number.MAX_SAFE_INTEGER }: Overrun) => renewsAt;
    return reached.sort((a, b) => endOf(b) - endOf(a))[0];
  }

  allowance(task: string): number | undefined {
    const left = this.#capsOn(task).flatMap(({ budget, spent }) => allowanceOf(budget, spent) ?? []);
    return left.length > 0 ? Math.min(...left) : undefined;
  }

  /** Gives the job an equal part of what is left under each cap, which holds it if this engine dies. */
  #setCeiling(key: string, job: Running, caps = this.#capsOn(ownerOf(key))): void {
    const ceiling: Ceiling = {};
    for (const name of ['usd', 'tokens'] as const) {
      const parts = caps.flatMap(({ budget: { [name]: most }, spent, jobs }) =>
        most === undefined ? [] : (most - spent[name]) / jobs,
      );
      if (parts.length > 0) ceiling[name] = (job.spending?.[name] ?? 0) + Math.min(...parts);
    }
    // An earlier engine may have left a ceiling, under a budget that has since been lifted.
    if (isDeepStrictEqual(ceiling, job.ceiling)) return;
    job.ceiling = ceiling;
    this.uses.world.setCeiling(key, Object.keys(ceiling).length > 0 ? ceiling : null);
  }

  /** Waits for an agent's job, and stops it if what it reports takes the run or its task past a budget. */
  async watch<Result>(key: string, price: Price | undefined, result: Promise<Result>): Promise<Result> {
    const ended = new AbortController();
    const job: Running = { price, share: nothingSpent };
    this.#running.set(key, job);
    this.#stopOnOverrun(key, job, ended.signal).catch(this.uses.lifecycle.fail);
    return result.finally(() => {
      ended.abort();
      this.#running.delete(key);
      if (!this.uses.lifecycle.is('stopping')) this.uses.world.setCeiling(key, null);
    });
  }

  async #stopOnOverrun(key: string, job: Running, ended: AbortSignal): Promise<void> {
    const { effects, lifecycle, config, clock, world } = this.uses;
    // The job may be an earlier engine's, and have reported already. It also makes every other job's part smaller.
    if (this.#isCapped(key)) this.#measure(key, job);
    for (const each of this.#running) this.#setCeiling(...each);
    let looksOver = 0;
    while (!ended.aborted && !lifecycle.is('stopping')) {
      if (!this.#isCapped(key)) {
        this.#setCeiling(key, job, []);
        await effects.pause(undefined, ended, config.changed.next);
        continue;
      }
      await effects.pause(clock.now() + lookEvery, ended);
      if (ended.aborted || lifecycle.is('stopping')) return;
      const { isEnding, isStreamed } = this.#measure(key, job);
      const caps = this.#capsOn(ownerOf(key));
      this.#setCeiling(key, job, caps);
      const overrun = job.share.usd + job.share.tokens > 0 && !isEnding ? this.#overrunOf(caps) : undefined;
      // A plain command reports what it spent just before it exits, and so is stopped only at the third look.
      looksOver = overrun ? looksOver + 1 : 0;
      if (overrun && (isStreamed || looksOver > 2))
        return world.stopJobs(key, { kind: 'stop', by: 'the budget', why: overrun.message }).catch(() => {});
    }
  }
}
