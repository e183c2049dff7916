import type { Spend } from '../../machines/execution.js';
import { ownerOf, stepsOf } from '../../machines/keys.js';
import { followedBy, followUpName } from '../../machines/task/follow-up.js';
import type { Price } from '../../plan/agents.js';
import { type Budget, hasCap, periodAround } from '../../plan/budget.js';
import { recordIds } from '../format.js';
import type { Uses } from '../runtime/runtime.js';
import { budgetOf } from '../runtime/settings.js';
import { allowanceOf, type DatedCharge, type Overrun, overrunOf, plus, spentUnder } from './caps.js';
import type { DraftCharges } from './draft-charges.js';
import { Account, type Charge, type Figures } from './spend.js';

const lookEvery = 500;

/** A budget, and what counts towards it. It is the run's, unless it names a task. */
interface Cap {
  budget: Budget;
  spent: Figures;
  task?: string;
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
  readonly #running = new Map<string, Figures>();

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
    const ofRun = { budget: run, spent: [...this.#running.values()].reduce(plus, this.#spentByRun(run)) };
    if (task === undefined || !hasCap(own)) return [ofRun];
    const running = [...this.#running].flatMap(([key, share]) => (followedBy(ownerOf(key)) === task ? share : []));
    return [ofRun, { task, budget: own, spent: running.reduce(plus, this.#spentByTask(task, own)) }];
  }

  /** Says which cap has been reached, if any has. Of two, it is the one that holds for longer. */
  overrun(task?: string): Overrun | undefined {
    const now = this.uses.clock.now();
    const reached = this.#capsOn(task).flatMap((cap) => overrunOf(cap.budget, cap.spent, now, cap.task) ?? []);
    const endOf = ({ renewsAt = Number.MAX_SAFE_INTEGER }: Overrun) => renewsAt;
    return reached.sort((a, b) => endOf(b) - endOf(a))[0];
  }

  allowance(task: string): number | undefined {
    const left = this.#capsOn(task).flatMap(({ budget, spent }) => allowanceOf(budget, spent) ?? []);
    return left.length > 0 ? Math.min(...left) : undefined;
  }

  /** Waits for an agent's job, and stops it if what it reports takes the run or its task past a budget. */
  async watch<Result>(key: string, price: Price | undefined, job: Promise<Result>): Promise<Result> {
    const ended = new AbortController();
    this.#stopOnOverrun(key, price, ended.signal).catch(this.uses.lifecycle.fail);
    return job.finally(() => {
      ended.abort();
      this.#running.delete(key);
    });
  }

  async #stopOnOverrun(key: string, price: Price | undefined, ended: AbortSignal): Promise<void> {
    const { effects, lifecycle, config, clock, world } = this.uses;
    let looksOver = 0;
    while (!ended.aborted && !lifecycle.is('stopping')) {
      if (!Object.values(this.#budgets(ownerOf(key))).some(hasCap)) {
        await effects.pause(undefined, ended, config.changed.next);
        continue;
      }
      await effects.pause(clock.now() + lookEvery, ended);
      if (ended.aborted || lifecycle.is('stopping')) return;
      const spending = world.spendingOf(key, price);
      const share = this.#account.measure(spending).usage;
      this.#running.set(key, share);
      const overrun = share.usd + share.tokens > 0 && !spending.isEnding ? this.overrun(ownerOf(key)) : undefined;
      // Stop at the third look: a plain command reports what it spent just before it exits.
      looksOver = overrun ? looksOver + 1 : 0;
      if (overrun && looksOver > 2)
        return world.stopJobs(key, { kind: 'stop', by: 'the budget', why: overrun.message }).catch(() => {});
    }
  }
}
