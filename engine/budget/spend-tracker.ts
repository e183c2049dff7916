import type { Spend } from '../../machines/execution.js';
import { ownerOf } from '../../machines/keys.js';
import type { Usage } from '../../machines/values.js';
import type { Price } from '../../plan/agents.js';
import type { Uses } from '../runtime/runtime.js';
import type { DraftCharges } from './draft-charges.js';
import { Account, addUsage, allowanceOf, overrunOf } from './spend.js';

const lookEvery = 500;

/** Sums what the run has spent, and stops a running agent that goes over the budget. `AgentLimits` lets no new one start. */
export class SpendTracker {
  readonly #account = new Account();
  readonly #running = new Map<string, Usage>();

  constructor(
    private readonly uses: Uses<'config' | 'records' | 'store' | 'world' | 'clock' | 'effects' | 'lifecycle'>,
    private readonly drafts?: DraftCharges,
  ) {
    for (const charge of uses.records.all('spend')) this.#account.count(charge);
  }

  charge(key: string, role: string, spend: Spend | null): void {
    if (!spend || this.uses.records.get('spend', key)) return;
    this.uses.records.put('spend', key, this.#account.charge(ownerOf(key), role, spend));
  }

  /** Stores what `draft` has spent since the last look. */
  takeDrafts(): void {
    const { records, store, lifecycle } = this.uses;
    for (const { name, charge, remove } of this.drafts?.waiting() ?? []) {
      if (!records.get('spend', name)) {
        records.put('spend', name, charge);
        this.#account.count(charge);
      }
      store.flushed().then(remove).catch(lifecycle.fail);
    }
  }

  /** Includes what running agents have reported so far. */
  #spent(): Usage {
    this.takeDrafts();
    return [...this.#running.values()].reduce(addUsage, this.#account.spent);
  }

  get #budget() {
    return this.uses.config.budget(this.uses.records.settings());
  }

  /** Says which limit of the budget has been reached, if any has. */
  overrun(): ReturnType<typeof overrunOf> {
    return overrunOf(this.#budget, this.#spent());
  }

  allowance(): number | undefined {
    return allowanceOf(this.#budget, this.#spent());
  }

  /** Waits for an agent's job, and stops it if what it reports takes the run past its budget. */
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
      const { usd, tokens } = this.#budget;
      if (usd === undefined && tokens === undefined) {
        await effects.pause(undefined, ended, config.changed.next);
        continue;
      }
      await effects.pause(clock.now() + lookEvery, ended);
      if (ended.aborted || lifecycle.is('stopping')) return;
      const spending = world.spendingOf(key, price);
      const share = this.#account.measure(spending).usage;
      this.#running.set(key, share);
      const overrun = share.usd + share.tokens > 0 && !spending.isEnding ? this.overrun() : undefined;
      // Stop at the third look: a plain command reports what it spent just before it exits.
      looksOver = overrun ? looksOver + 1 : 0;
      if (overrun && looksOver > 2)
        return world.stopJobs(key, { kind: 'stop', by: 'the budget', why: overrun.message }).catch(() => {});
    }
  }
}
