import type { Check, WrittenPlan, WrittenTask } from './schema/index.js';

export type { Check };

type Filled<Written, Keys extends keyof Written> = Written & { [Key in Keys]-?: NonNullable<Written[Key]> };

/** A task with the plan's defaults filled in and its `promptFile` read. Durations are in seconds. */
export type Task = Filled<
  Omit<WrittenTask, 'promptFile' | 'verify'>,
  'title' | 'attempts' | 'infraRetries' | 'timeout' | 'idle' | 'forbidPatterns'
> & { verify: Array<Check & { inheritedFrom?: string[] }> };

/** `verify: none` says that the lack of checks is meant. It stays in the list, and is never run. */
export const isNone = ({ run }: Check) => run === 'none';

export const checksIn = <Each extends Check>({ verify }: { verify: Each[] }) => verify.filter((each) => !isNone(each));

/**
 * A check that a wave's fix task inherited applies only while a task that it came from is on the branch. That task has
 * made it pass, so it cannot fail on the base.
 */
export const checksInForce = (task: Task, isPresent: (id: string) => boolean): Check[] =>
  checksIn(task).flatMap(({ inheritedFrom, ...check }) => {
    if (!inheritedFrom) return check;
    return inheritedFrom.some(isPresent) ? { ...check, failsOnBase: undefined } : [];
  });

export type Plan = Filled<Omit<WrittenPlan, 'tasks' | 'extends'>, 'name' | 'infraRetries' | 'timeout'> & {
  tasks: Task[];
  /** Set only by `planIn`: the repository that this part of the plan is for. */
  repo?: string;
};

export const branchOf = (plan: Pick<Plan, 'name' | 'branch'>) => plan.branch ?? `ashore/${plan.name}`;

/** Converts a plan back to the file's shape, where a check with no options is just its command. */
export function asWritten(plan: Plan) {
  const brief = (check: Check) => {
    const said = Object.entries(check).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
    return said.length === 1 ? check.run : Object.fromEntries(said);
  };
  const tasks = plan.tasks.map((task) => ({ ...task, verify: task.verify.map(brief) }));
  const repos = Object.entries(plan.repos ?? {}).map(
    ([name, { path, ...own }]) =>
      [name, Object.keys(own).length === 0 ? path : { path, ...own, verify: own.verify?.map(brief) }] as const,
  );
  return { ...plan, verify: plan.verify.map(brief), ...(plan.repos && { repos: Object.fromEntries(repos) }), tasks };
}
