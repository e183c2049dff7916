import { inPasses } from '../../actors/cluster/lists.js';
import { digest } from '../../actors/names.js';
import { type CheckRequest, type ChosenChecks, repoNamedIn } from '../../machines/check/context.js';
import {
  type CheckList,
  expectationsOf,
  listForVariant,
  planChecks,
  Supersessions,
  selectChecks,
  selectWideChecks,
} from '../../machines/check/selection.js';
import { ownerOf, runName } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { baseIn } from '../../machines/run/context.js';
import type { TaskContext } from '../../machines/task/context.js';
import { isRunPullName } from '../../machines/task/follow-up.js';
import { isSyncName } from '../../machines/task/sync.js';
import type { Work } from '../../machines/values.js';
import { isFunctionCommand } from '../../plan/functions.js';
import type { Plan, Task } from '../../plan/plan.js';
import { planIn, reposOf } from '../../plan/repositories.js';
import type { Functions } from '../runtime/functions.js';
import type { Uses } from '../runtime/runtime.js';
import { PassCache } from './pass-cache.js';

type Used = Uses<'config' | 'machines' | 'world' | 'records'>;

/** Chooses the checks for a commit. Each repository has its own. */
export class CheckPlanner {
  #planners = new Map<string | undefined, RepoCheckPlanner>();
  readonly #passCache: PassCache;

  constructor(
    private readonly uses: Used,
    functions: Pick<Functions, 'version'> | undefined,
  ) {
    this.#passCache = new PassCache(uses.machines, functions);
    uses.machines.task.subscribe((name, state) => {
      for (const planner of this.#planners.values()) planner.noteTask(name, state?.context);
    });
  }

  followPlan(): void {
    const { plan } = this.uses.config;
    const plannerIn = (repo: string | undefined) =>
      new RepoCheckPlanner(planIn(plan, repo), this.uses, this.#passCache);
    this.#planners = new Map(reposOf(plan).map((repo) => [repo, plannerIn(repo)]));
  }

  /** Whether the checks have changed since this list was chosen for one of the key's commits. */
  isOutdated(key: string, { terms, functions }: ChosenChecks): boolean {
    const now = present(this.#planners.get(this.uses.config.repoOf(key))).terms;
    return (terms ?? now) !== now || !this.#passCache.isSameCode(functions);
  }

  choose(key: string, request: CheckRequest): Promise<ChosenChecks> {
    return present(this.#planners.get(repoNamedIn(request) ?? this.uses.config.repoOf(key))).choose(key, request);
  }
}

/** Chooses the checks in one repository, for one version of the plan. All that it knows is derived from snapshots. */
class RepoCheckPlanner {
  /** A digest of the plan's own checks and set-up. */
  readonly terms: string;
  readonly #tasks: Map<string, Task>;
  readonly #supersessions: Supersessions;
  readonly #hasSupersessions: boolean;
  readonly #landed = new Map<string, string>();
  /** Landed tasks that the base has. Their own checks have retired. */
  readonly #delivered = new Set<string>();
  /** The commit of each task that was reverted, and the commit that did it. */
  readonly #reverted = new Map<string, { landed: string; commit: string }>();
  /** Landed tasks that have checks, by each path that they changed. */
  readonly #changedBy = new Map<string, Set<Task>>();
  readonly #unindexed = new Set<Task>();

  constructor(
    private readonly plan: Plan,
    private readonly uses: Used,
    private readonly passCache: PassCache,
  ) {
    this.#tasks = new Map(plan.tasks.map((task) => [task.id, task]));
    this.#supersessions = new Supersessions(plan.tasks);
    this.#hasSupersessions = plan.tasks.some((task) => task.supersedes.length > 0);
    this.terms = digest([
      plan.setup,
      plan.copy,
      plan.link,
      planChecks(plan, 'candidate').map(expectationsOf),
      ...this.#surroundings([]),
    ]);
    for (const [name, { context }] of uses.machines.task.states) this.noteTask(name, context);
  }

  /** The variables and services that these tasks' checks run with. With none, stored digests stay as they are. */
  #surroundings(owners: Array<string | null>): unknown[] {
    const own = [...new Set(owners)].map((id) => this.#tasks.get(id ?? '')?.env);
    return [this.plan.env, this.plan.services, ...own].filter(Boolean);
  }

  noteTask(name: string, context: TaskContext | undefined): void {
    const task = this.#tasks.get(name);
    if (context?.reverted) this.#reverted.set(name, context.reverted);
    // Go by the commit, not the state: a task that is blocked as damaged may be on the branch, where its checks still
    // apply.
    const commit = (task ?? context?.policy)?.repo === this.plan.repo && context?.commit;
    const hadChecks = this.#landed.has(name) && !this.#delivered.has(name);
    if (commit) this.#landed.set(name, commit);
    else this.#landed.delete(name);
    this.#delivered[commit && context?.delivered ? 'add' : 'delete'](name);
    if (!task || task.verify.length === 0) return;
    if (commit && !context?.delivered) this.#unindexed.add(task);
    else if (hadChecks) {
      this.#unindexed.delete(task);
      for (const [path, changers] of this.#changedBy)
        if (changers.delete(task) && changers.size === 0) this.#changedBy.delete(path);
    }
  }

  async choose(key: string, request: CheckRequest): Promise<ChosenChecks> {
    const { setup, copy, link, baseMayFail, repo } = this.plan;
    const variant = request.of === 'task' ? request.variant : undefined;
    const work = variant?.work ?? ('work' in request ? request.work : await this.#tipFor(key, request));
    const whole = await this.#listFor(key, request);
    const list = variant ? listForVariant(whole, variant) : whole;
    const hidden = [...new Set(list.checks.flatMap(({ hidden }) => hidden ?? []))];
    if (this.uses.world.isRemote) list.checks = inPasses(list.checks);
    const isFinal = request.of === 'end' || request.of === 'merge';
    const ledgerKey = digest([
      work.tree,
      setup,
      copy,
      link,
      list.checks.map(expectationsOf),
      ...(repo ? [repo] : []),
      ...hidden.map((folder) => this.uses.world.digestOfHidden(folder, repo)),
      ...this.#surroundings([ownerOf(key), ...list.checks.map(({ owner }) => owner)]),
      ...(isFinal ? await this.#otherTrees(key) : []),
    ]);
    const callsFunctions = [...setup, ...list.checks.map(({ run }) => run)].some(isFunctionCommand);
    const functions = callsFunctions ? this.passCache.functions : undefined;
    // The final tip is not one change, so a pass of its tree counts from any base.
    const base = isFinal ? undefined : work.base;
    return {
      work,
      ledgerKey,
      terms: this.terms,
      functions,
      list: this.uses.records.putList(list),
      size: list.checks.length,
      passedBy: request.of === 'tip' ? null : this.passCache.passOf(ledgerKey, base, functions),
      failedBefore: this.passCache.failuresOf(ledgerKey),
      tipWasGood: !baseMayFail || this.#landed.size > 0,
      tipIsForeign: this.uses.records.hasForeignTip(repo) || undefined,
    };
  }

  /** A check may read what has landed in another repository, so a final pass holds only until that changes. */
  async #otherTrees(key: string): Promise<string[]> {
    const { config, world } = this.uses;
    const others = reposOf(config.plan).filter((repo) => repo !== this.plan.repo);
    return Promise.all(others.map(async (repo) => (await world.readTip({ key, repo })).tree));
  }

  async #tipFor(key: string, request: CheckRequest): Promise<Work> {
    const tip = await this.uses.world.readTip({ key, repo: this.plan.repo });
    const run = this.uses.machines.run.states.get(runName);
    const base = request.of === 'end' && run && baseIn(run.context, this.plan.repo);
    return base ? { ...tip, base: base.commit, baseTree: base.tree } : tip;
  }

  async #listFor(key: string, request: CheckRequest): Promise<CheckList> {
    const { plan } = this;
    switch (request.of) {
      case 'base':
        return { checks: planChecks(plan, 'candidate'), retired: [] };
      case 'tip': {
        // With no check to try, `setup` is what failed, and any check at all makes `setup` run.
        const checks = planChecks(plan, 'candidate', this.#tasks.get(ownerOf(key))?.lock).slice(0, request.count);
        return { checks: checks.length > 0 ? checks : [{ ...nothing, timeout: plan.timeout }], retired: [] };
      }
      case 'merge':
      case 'end': {
        const tip = request.of === 'merge' ? request.tip : undefined;
        const landed = new Map(this.#landed);
        const later = tip === undefined ? new Set() : await this.uses.world.commitsNotIn(tip, plan.repo);
        const isPresent = (id: string) => landed.has(id) && !later.has(landed.get(id));
        return selectChecks({
          plan,
          supersessions: this.#supersessions,
          others: this.#undelivered(isPresent),
          isPresent,
        });
      }
      case 'task':
        return this.#listForTask(present(this.#tasks.get(ownerOf(key))), request);
    }
  }

  async #listForTask(task: Task, { work, ahead, variant }: Extract<CheckRequest, { of: 'task' }>): Promise<CheckList> {
    const landed = new Set<Task>();
    const queued: Task[] = [];
    const checked = ahead.filter((each) => !each.isRevert && this.#tasks.get(each.task)?.verify.length);
    if (checked.length + this.#unindexed.size + this.#changedBy.size > 0) {
      const changed = await this.#changedPaths([work.commit, ...checked.map(({ commit }) => commit)]);
      const mine = new Set(changed.get(work.commit));
      for (const path of mine) for (const other of this.#changedBy.get(path) ?? []) landed.add(other);
      for (const { task: id, commit } of checked) {
        if (changed.get(commit)?.some((path) => mine.has(path))) queued.push(present(this.#tasks.get(id)));
      }
    }

    // A task that landed after this commit's base was made is not in it, and its checks could not pass here.
    const hasInherited = [task, ...queued].some(({ verify }) => verify.some(({ inheritedFrom }) => inheritedFrom));
    // A revert, the base's commits or an answer on the whole run may break any task, whichever files they change.
    const isWide = work.isRevert || isSyncName(task.id) || isRunPullName(task.id);
    const matters = landed.size > 0 || this.#hasSupersessions || isWide || hasInherited;
    const before = new Map(matters ? this.#landed : []);
    const undone = this.#hasSupersessions ? [...this.#reverted] : [];
    const later =
      before.size + undone.length > 0 ? await this.uses.world.commitsNotIn(work.base, this.plan.repo) : new Set();
    // A task that was reverted after that base is still in the commit, so the checks that it superseded could not pass
    // either.
    const lingering = undone.flatMap(([id, each]) => (later.has(each.commit) && !later.has(each.landed) ? id : []));
    const isPresent = (id: string) => {
      const inQueue = id === task.id ? work : ahead.find((each) => each.task === id);
      if (inQueue) return !inQueue.isRevert;
      return lingering.includes(id) || (before.has(id) && !later.has(before.get(id)));
    };
    const selection = { plan: this.plan, supersessions: this.#supersessions, task, isPresent };
    if (isWide) return selectWideChecks({ ...selection, others: this.#undelivered(isPresent) });
    // In one fixed order, because the order in which they were found differs after a restart, and the pass cache would miss.
    const others = [...new Set([...landed, ...queued])]
      .filter(({ id }) => id !== task.id && isPresent(id))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
    const { checks, retired } = selectChecks({ ...selection, others, withEnd: variant?.withEnd });
    return { checks: checks.filter(({ owner }) => owner === task.id || !lingering.includes(owner ?? '')), retired };
  }

  #undelivered(isPresent: (id: string) => boolean): Task[] {
    return this.plan.tasks.filter(({ id }) => isPresent(id) && !this.#delivered.has(id));
  }

  /** Also indexes the tasks that have landed since the last call, in the same git command. */
  async #changedPaths(commits: string[]): Promise<Map<string, string[]>> {
    const fresh = [...this.#unindexed].map((task) => ({ task, commit: this.#landed.get(task.id) ?? '' }));
    const toRead = [...new Set([...commits, ...fresh.map(({ commit }) => commit)])].filter(Boolean);
    const changed = await this.uses.world.changedPaths(toRead, this.plan.repo);
    for (const { task, commit } of fresh) {
      this.#unindexed.delete(task);
      for (const path of changed.get(commit) ?? [])
        this.#changedBy.set(path, (this.#changedBy.get(path) ?? new Set<Task>()).add(task));
    }
    return changed;
  }
}

const nothing = {
  run: 'true',
  exit: 0,
  contains: [],
  notContains: [],
  covers: [],
  retries: 0,
  lock: [],
  ...({ origin: 'plan', owner: null } as const),
};
