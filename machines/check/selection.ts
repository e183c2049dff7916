import { type Check, checksIn, checksInForce, type Plan, type Task } from '../../plan/plan.js';
import { stepsOfCommand } from '../../plan/shell.js';
import type { Evidence, Variant } from './context.js';

/** A check as it is run: whose it is, and with the locks and the time limit of its task. */
export type ListedCheck = Check &
  Pick<Evidence, 'origin' | 'owner'> & {
    timeout: number;
    /** Without the task's change: the check must fail, or runs only because a later check may need what it builds. */
    expects?: 'failure' | 'anything';
    /** With the tests as they were: a shortfall of coverage is no failure, since the change's new tests are absent. */
    ignoresCoverage?: boolean;
  };

export interface CheckList {
  checks: ListedCheck[];
  /** Tasks whose checks are left out because they are superseded, and the tasks whose checks stand in for them. */
  retired: Array<{ task: string; by: string[] }>;
}

/** What decides whether a check passes. */
export const expectationsOf = (check: Check & Pick<ListedCheck, 'expects' | 'ignoresCoverage'>) => {
  const { run, exit, contains, notContains, retries, timeout, on, hidden, expects, ignoresCoverage } = check;
  const rarer = { hidden, expects, ignoresCoverage };
  const hasRarer = Object.values(rarer).some(Boolean);
  return [run, exit, contains, notContains, retries, timeout, ...(on ? [on] : []), ...(hasRarer ? [rarer] : [])];
};

const isForCandidates = (check: Check) => check.at !== 'end';

export function planChecks(plan: Plan, when: 'candidate' | 'end', lock: string[] = []): ListedCheck[] {
  return hiddenLast(checksIn(plan))
    .filter((check) => when === 'end' || isForCandidates(check))
    .map((check) => ({
      ...check,
      origin: 'plan',
      owner: null,
      timeout: check.timeout ?? plan.timeout,
      lock: [...check.lock, ...lock],
    }));
}

/** Which tasks supersede which, directly or through others. */
export class Supersessions {
  readonly #superseders = new Map<string, Task[]>();
  readonly #tasks: Map<string, Task>;

  constructor(tasks: readonly Task[]) {
    this.#tasks = new Map(tasks.map((task) => [task.id, task]));
    for (const task of tasks) {
      for (const id of task.supersedes) this.#superseders.set(id, [...(this.#superseders.get(id) ?? []), task]);
    }
  }

  #above(id: string): Task[] {
    const found = new Set(this.#superseders.get(id));
    for (const task of found) for (const next of this.#superseders.get(task.id) ?? []) found.add(next);
    return [...found];
  }

  /** The tasks that this one supersedes directly. */
  below(task: Task): Task[] {
    return task.supersedes.flatMap((id) => this.#tasks.get(id) ?? []);
  }

  /** The tasks whose checks now stand for this task's: none, unless a present task has retired them. */
  heirsOf(id: string, isPresent: (id: string) => boolean): Task[] {
    const isRetired = (task: Task) => this.#above(task.id).some((each) => isPresent(each.id));
    return this.#above(id).filter((task) => isPresent(task.id) && !isRetired(task));
  }
}

interface Selection {
  plan: Plan;
  supersessions: Supersessions;
  /** The task whose candidate is checked. There is none for the final tip. */
  task?: Task;
  /** The task's list includes the plan's and its own checks `at: end`. */
  withEnd?: boolean;
  /** Other tasks whose checks are called for. */
  others: Task[];
  /** Whether a task's change is in the commit that is checked. */
  isPresent(id: string): boolean;
}

/** A check that is run in place of its twin takes the twin's locks, and covers its requirements. */
const standingFor = (check: ListedCheck, twin: ListedCheck | undefined): ListedCheck => ({
  ...check,
  lock: [...new Set([...check.lock, ...(twin?.lock ?? [])])],
  covers: [...new Set([...check.covers, ...(twin?.covers ?? [])])],
  failsOnBase: check.failsOnBase || (twin?.origin === 'task' ? twin.failsOnBase : undefined),
});

export function selectChecks({ plan, supersessions, task, withEnd, others, isPresent }: Selection): CheckList {
  const calledFor = task ? [task, ...others] : others;
  const owners = new Set(
    calledFor.flatMap((each) => {
      const heirs = supersessions.heirsOf(each.id, isPresent);
      return heirs.length > 0 ? heirs : [each];
    }),
  );
  // Record what the task itself retires, even if the two share no file.
  const retired = [...new Set([...calledFor, ...(task ? supersessions.below(task) : [])])]
    .filter(({ id, verify }) => verify.length > 0 && isPresent(id))
    .map(({ id }) => ({ task: id, by: supersessions.heirsOf(id, isPresent).map((heir) => heir.id) }))
    .filter(({ by }) => by.length > 0);

  const checksOf = (owner: Task): ListedCheck[] =>
    checksInForce(owner, isPresent)
      .filter((check) => !task || isForCandidates(check) || (withEnd && owner === task))
      .map((check) => ({
        ...check,
        origin: owner === task ? 'task' : 'regression',
        owner: owner.id,
        timeout: check.timeout ?? owner.timeout,
        on: check.on ?? owner.on,
        lock: [...check.lock, ...owner.lock, ...(task?.lock ?? [])],
      }));

  // Only a whole list is left out as a repeat. A single check may mean something else after another one has run.
  const lists = new Map<string, ListedCheck[]>();
  for (const list of [
    planChecks(plan, task && !withEnd ? 'candidate' : 'end', task?.lock),
    ...[...owners].map(checksOf),
  ]) {
    const key = JSON.stringify(list.map(expectationsOf));
    lists.set(key, lists.get(key)?.map((check, index) => standingFor(check, list[index])) ?? list);
  }
  return { checks: hiddenLast([...lists.values()].flat()), retired };
}

/** A later check could print what a hidden one has left in the workspace. */
const hiddenLast = <Each extends Check>(checks: Each[]) =>
  checks.toSorted((a, b) => Number(!b.hidden) - Number(!a.hidden));

/** What the check was to print may have come from a step that is left out. */
function withoutSteps(check: ListedCheck, skipped: string[]): ListedCheck[] {
  const run = stepsOfCommand(check.run)
    .filter((step) => !skipped.includes(step))
    .join(' && ');
  return run === check.run ? [check] : run === '' ? [] : [{ ...check, run, exit: 0, contains: [] }];
}

/** The task's list as it is run on a variant of its work. */
export function listForVariant({ checks }: CheckList, { kind, skipped = [], ignoresCoverage }: Variant): CheckList {
  if (kind === 'atEnd') return { checks, retired: [] };
  if (kind === 'asBefore') {
    const kept = checks.flatMap((check) => (check.hidden ? check : withoutSteps(check, skipped)));
    return { checks: kept.map((check) => ({ ...check, ignoresCoverage })), retired: [] };
  }
  const own = checks.filter(({ origin }) => origin !== 'regression');
  const needed = own.slice(0, own.findLastIndex(({ failsOnBase }) => failsOnBase) + 1);
  return {
    checks: needed.map((check) => ({ ...check, retries: 0, expects: check.failsOnBase ? 'failure' : 'anything' })),
    retired: [],
  };
}

/**
 * A revert or a sync must pass the plan's checks and those of the `others`, and has none of its own. `isPresent` is false
 * for a reverted task, which brings back the checks that it alone had retired.
 */
export function selectWideChecks({ task, ...selection }: Omit<Required<Selection>, 'withEnd'>): CheckList {
  const { checks } = selectChecks({ ...selection, task: { ...task, verify: [], supersedes: [] } });
  return { checks, retired: [] };
}
