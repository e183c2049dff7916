import { ownerOf } from '../../machines/keys.js';
import type { Budget } from '../../plan/budget.js';
import type { Plan, Task } from '../../plan/plan.js';
import { repoOf } from '../../plan/repositories.js';
import { type OwnTaskSources, withOwnTasks } from './own-tasks.js';
import { budgetOf, overrulesCap, type Settings } from './settings.js';
import { Trigger } from './trigger.js';

/** The flags of `run`. They last for that one call, and are never stored. */
export interface Flags {
  /** In place of the plan's `jobs`. */
  jobs?: number;
  /** In place of the budget's dollars. */
  budget?: number;
  /** No agent starts after this time. */
  stopAt?: number;
  /** The engine runs the tasks that `do` hands to it. One that serves a single step or command does not. */
  takesTasks?: boolean;
  /** The engine stays up when it is idle. */
  watch?: boolean;
}

/**
 * The plan and the flags that a run works by. One object serves every engine that a `run` opens, so a reload cannot
 * bring back a flag that was overruled. Of a flag, a `set` and an edit of the plan, the latest holds.
 */
export class RunConfig {
  /** The plan as the user wrote it. */
  written: Plan;
  /** The same, with the run's own tasks: its source's, wave reviews' fixes, syncs and follow-ups. It is replaced when either changes. */
  plan: Plan;
  /** Fires when `set` changes a setting, and when the plan's tasks change. */
  readonly changed = new Trigger();
  /** The tasks that `do` has handed over. They may start even if the engine is confined to another. */
  readonly handedOver = new Set<string>();
  readonly takesTasks: boolean;
  readonly watches: boolean;
  #tasks: Map<string, Task> | undefined;
  readonly #flags: Flags;

  constructor(plan: Plan, { jobs, budget, stopAt, takesTasks = false, watch = false }: Flags = {}) {
    this.watches = watch;
    this.takesTasks = takesTasks;
    this.written = this.plan = plan;
    this.#flags = { jobs, budget, stopAt };
  }

  task(id: string): Task | undefined {
    this.#tasks ??= new Map(this.plan.tasks.map((task) => [task.id, task]));
    return this.#tasks.get(id);
  }

  /** The repository of a task or a wave, given its name or any of its keys. */
  repoOf(key: string): string | undefined {
    return repoOf(this.plan, ownerOf(key));
  }

  addOwnTasks(sources: OwnTaskSources): void {
    this.plan = withOwnTasks(this.written, sources);
    this.#tasks = undefined;
    this.changed.fire();
  }

  get follows(): boolean {
    return this.plan.follow ?? this.watches;
  }

  /** The flags that nothing has overruled. */
  get flags(): Readonly<Pick<Flags, 'jobs' | 'budget' | 'stopAt'>> {
    return this.#flags;
  }

  jobs(settings: Settings): number {
    return this.#flags.jobs ?? settings.jobs ?? this.plan.jobs;
  }

  budget(settings: Settings): Budget {
    return budgetOf(this.plan, settings, this.#flags.budget);
  }

  /** Drops the flags for the keys that a person has now given to `set`. */
  overrule(keys: string[]): void {
    if (keys.includes('jobs')) this.#flags.jobs = undefined;
    if (keys.includes('budget') || keys.includes('budget.usd')) this.#flags.budget = undefined;
    this.changed.fire();
  }

  /** Takes the plan's next version, and drops the flags for the keys that it changes. */
  revise(plan: Plan, isFromGit = false): void {
    if (plan.jobs !== this.plan.jobs) this.#flags.jobs = undefined;
    if (overrulesCap(this.#flags.budget, this.plan.budget?.usd, plan.budget?.usd, isFromGit))
      this.#flags.budget = undefined;
    this.written = plan;
    this.addOwnTasks({ entries: new Map(), waves: new Map(), tasks: new Map() });
  }
}
