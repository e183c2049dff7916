import type { Spend } from '../../machines/execution.js';
import { ownerOf } from '../../machines/keys.js';
import type { Usage } from '../../machines/values.js';
import type { Price } from '../../plan/agents.js';
import type { Engine } from '../engine.js';
import { recordIds } from '../format.js';
import type { DraftCharges } from './draft-charges.js';
import { Account, addUsage, allowanceOf, type Charge, overrunOf } from './spend.js';

const lookEvery = 500;

/** Keeps the run's one sum of spend, and holds it to the budget. */
export class SpendTracker {
  readonly #account = new Account();
  readonly #running = new Map<string, Usage>();

  constructor(
    private readonly engine: Engine,
    private readonly drafts?: DraftCharges,
  ) {
    for (const charge of engine.records.all<Charge>(recordIds.spend)) this.#account.count(charge);
  }

  charge(key: string, role: string, spend: Spend | null): void {
    if (!spend || this.engine.records.get(recordIds.spend + key)) return;
    this.engine.records.put(recordIds.spend + key, this.#account.charge(ownerOf(key), role, spend));
  }

  /** Stores what `draft` has spent since the last look. */
  takeDrafts(): void {
    const { records: stored, store, gate } = this.engine;
    for (const { id, charge, remove } of this.drafts?.waiting() ?? []) {
      if (!stored.get(id)) {
        stored.put(id, charge);
        this.#account.count(charge);
      }
      store
        .flushed()
        .then(remove)
        .catch((error) => gate.fail(error));
    }
  }

  /** What running agents have reported counts too. */
  #spent(): Usage {
    this.takeDrafts();
    return [...this.#running.values()].reduce(addUsage, this.#account.spent);
  }

  get #budget() {
    return this.engine.config.budget(this.engine.records.settings());
  }

  /** How the budget has been reached, if it has. */
  overrun(): ReturnType<typeof overrunOf> {
    return overrunOf(this.#budget, this.#spent());
  }

  allowance(): number | undefined {
    return allowanceOf(this.#budget, this.#spent());
  }

  /** Waits for an agent's job, and stops it if what it reports takes the run past its budget. */
  async watch<Result>(key: string, price: Price | undefined, job: Promise<Result>): Promise<Result> {
    const ended = new AbortController();
    this.#police(key, price, ended.signal).catch((error) => this.engine.gate.fail(error));
    return job.finally(() => {
      ended.abort();
      this.#running.delete(key);
    });
  }

  async #police(key: string, price: Price | undefined, ended: AbortSignal): Promise<void> {
    const { gate, clock, world } = this.engine;
    let looksOver = 0;
    while (!ended.aborted && !gate.isHurried) {
      const { usd, tokens } = this.#budget;
      if (usd === undefined && tokens === undefined) {
        await this.engine.untilChanged(ended);
        continue;
      }
      await gate.pause(clock.now() + lookEvery, ended);
      if (ended.aborted || gate.isHurried) return;
      const spending = world.spendingOf(key, price);
      const share = this.#account.measure(spending).usage;
      this.#running.set(key, share);
      const overrun = share.usd + share.tokens > 0 && !spending.isEnding ? this.overrun() : undefined;
      // Not at the first look: a plain command reports what it spent just before it exits.
      looksOver = overrun ? looksOver + 1 : 0;
      if (overrun && looksOver > 2)
        return world.stopJobs(key, { kind: 'stop', by: 'the budget', why: overrun.message }).catch(() => {});
    }
  }
}
