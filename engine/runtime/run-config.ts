import type { Plan } from '../../plan/plan.js';
import { budgetOf, overrulesCap, type Settings } from './settings.js';

/** The flags of `run`. They last for that one call, and are never stored. */
export interface Flags {
  /** In place of the plan's `jobs`. */
  jobs?: number;
  /** In place of the budget's dollars. */
  budget?: number;
  /** No agent starts after this time. */
  stopAt?: number;
}

/**
 * The plan's version and the flags that a run works by. One object serves every engine that a `run` opens, so a reload
 * cannot bring back a flag that was overruled. Of a flag, a `set` and an edit of the plan, the latest holds.
 */
export class RunConfig {
  #plan: Plan;
  readonly #flags: Flags;

  constructor(plan: Plan, { jobs, budget, stopAt }: Flags = {}) {
    this.#plan = plan;
    this.#flags = { jobs, budget, stopAt };
  }

  get plan(): Plan {
    return this.#plan;
  }

  get stopAt(): number | undefined {
    return this.#flags.stopAt;
  }

  jobs(settings: Settings): number {
    return this.#flags.jobs ?? settings.jobs ?? this.#plan.jobs;
  }

  budget(settings: Settings): { usd?: number; tokens?: number } {
    return budgetOf(this.#plan, settings, this.#flags.budget);
  }

  /** Drops the flags for the keys that a person has now given to `set`. */
  overrule(keys: string[]): void {
    if (keys.includes('jobs')) this.#flags.jobs = undefined;
    if (keys.includes('budget') || keys.includes('budget.usd')) this.#flags.budget = undefined;
  }

  /** Takes the plan's next version, and drops the flags for the keys that it changes. */
  revise(plan: Plan, isFromGit = false): void {
    if (plan.jobs !== this.#plan.jobs) this.#flags.jobs = undefined;
    if (overrulesCap(this.#flags.budget, this.#plan.budget?.usd, plan.budget?.usd, isFromGit))
      this.#flags.budget = undefined;
    this.#plan = plan;
  }
}
