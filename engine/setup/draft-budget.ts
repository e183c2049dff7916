import type { AgentRun } from '../../actors/agents/order.js';
import { spendingOf } from '../../actors/agents/spending.js';
import { onTick } from '../../actors/jobs/supervisor/ticks.js';
import type { RepoContext } from '../../actors/repo-context.js';
import type { Usage } from '../../machines/values.js';
import type { Agent } from '../../plan/agents.js';
import type { Budget } from '../../plan/budget.js';
import type { Plan } from '../../plan/plan.js';
import { datedChargesIn } from '../budget/budget-status.js';
import { allowanceOf, nothingSpent, type Overrun, overrunOf, plus, spentUnder } from '../budget/caps.js';
import { DraftCharges, drafter } from '../budget/draft-charges.js';
import { Account, type Figures } from '../budget/spend.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { settingsIn } from '../read/model.js';
import { budgetOf } from '../runtime/settings.js';

/** A command agent reports its spend just before it exits, so it gets this many ticks over budget to finish. */
const graceTicks = 4;

/** Charges a draft to the plan's run, and limits it to what is left of that run's budget. */
export class DraftBudget {
  readonly #account = new Account();
  readonly #charges: DraftCharges;
  readonly #budget: Budget;
  readonly #before: Figures;
  readonly #hasRun: boolean;

  constructor(location: RunLocation, plan: Plan) {
    const { view, records } = readStored(location);
    this.#charges = new DraftCharges(location.folder);
    this.#budget = budgetOf(plan, settingsIn(view)());
    this.#before = spentUnder(this.#budget.per, Date.now(), datedChargesIn(view, Date.now()), view.earlier);
    this.#hasRun = records !== undefined;
  }

  /** What this draft has spent. */
  get usage(): Usage {
    return this.#account.spent;
  }

  get #spent(): Figures {
    return plus(this.#before, this.usage);
  }

  overrun(running = nothingSpent): Overrun | undefined {
    const overrun = overrunOf(this.#budget, plus(this.#spent, running), Date.now());
    const remedy = this.#hasRun ? `Raise it: ${overrun?.remedy}` : 'Raise "budget" in the plan.';
    return overrun && { ...overrun, remedy };
  }

  /** Runs one agent call, stops it if it takes the run over budget, and records its cost. */
  async runCharged(ctx: RepoContext, key: string, agent: Agent, start: (allowance?: number) => Promise<AgentRun>) {
    let ticksOver = 0;
    const stopWatching = onTick(() => {
      const spending = spendingOf(ctx, key, agent.price);
      const overrun = spending.isEnding ? undefined : this.overrun(this.#account.measure(spending).usage);
      if (overrun && ++ticksOver === graceTicks)
        ctx.jobs.stop(key, { kind: 'stop', by: 'the budget', why: overrun.message }).catch(() => {});
    });
    const run = await start(allowanceOf(this.#budget, this.#spent)).finally(stopWatching);
    if (run.spend) await this.#charges.add({ ...this.#account.charge(drafter, 'draft', run.spend), at: Date.now() });
    return run;
  }
}
