import { type Budget, hasCap, periods } from './budget.js';
import { isNone, type Plan, type Task } from './plan.js';
import { pairUp } from './renames.js';
import { stepsOfTask } from './steps.js';
import { listed } from './warnings.js';

interface Change {
  what: 'added' | 'removed' | 'changed' | 'renamed';
  /** Absent when the whole task was added or removed. */
  key?: string;
  task?: string;
  /** The change drops a task, or may let through work that the earlier plan would have stopped. */
  loosens: boolean;
}

const json = (value: unknown) => JSON.stringify(value);
const isEmpty = (value: unknown) => value === undefined || ['[]', '{}', 'false'].includes(json(value));
const itemsOf = (value: unknown) => (Array.isArray(value) ? value : Object.entries(value ?? {})).map(json);

type IsSafe = (before: unknown, after: unknown) => boolean;
const always: IsSafe = () => true;
const isNew: IsSafe = (before) => before === undefined;
const grows: IsSafe = (before, after) => {
  const kept = new Set(itemsOf(after));
  return itemsOf(before).every((item) => kept.has(item));
};
const shrinks: IsSafe = (before, after) => grows(after, before);

/** A glob that starts with `!` excludes. A list with only exclusions covers everything else. */
function globsOf(value: unknown) {
  const all: string[] = Array.isArray(value) ? value : Object.keys(value ?? {});
  const excepted = all.filter((glob) => glob.startsWith('!'));
  const wanted = all.filter((glob) => !glob.startsWith('!'));
  return { wanted: wanted.length === 0 && excepted.length > 0 ? ['.'] : wanted, excepted };
}

const widens: IsSafe = (before, after) => {
  const [was, is] = [globsOf(before), globsOf(after)];
  return was.wanted.length === 0 || (grows(was.wanted, is.wanted) && shrinks(was.excepted, is.excepted));
};
const narrows: IsSafe = (before, after) => widens(after, before);
const turnsOn: IsSafe = (_, after) => after === true;
const turnsOff: IsSafe = (_, after) => !after;
const falls: IsSafe = (before, after) => Number(after ?? Infinity) <= Number(before ?? Infinity);

/** A cap with `per` counts earlier runs, and one without never renews, so neither is as tight as the other. */
const keepsPeriod = (was: Budget, is: Budget) =>
  was.per && is.per ? periods.indexOf(is.per) >= periods.indexOf(was.per) : was.per === is.per;
const capsFall = (was: Budget = {}, is: Budget = {}) =>
  !hasCap(was) || (falls(was.usd, is.usd) && falls(was.tokens, is.tokens) && keepsPeriod(was, is));
const everyLimitFalls: IsSafe = (before, after) =>
  capsFall(Object(before), Object(after)) && capsFall(Object(before).task, Object(after).task);
const gainsReviewers: IsSafe = (before) => isEmpty(Object(before).by);

/** For each key, the changes that weaken no gate or limit. The type forces every new key to be listed. */
const isSafeChange: Record<Exclude<keyof Plan | keyof Task, 'id' | 'tasks' | 'isUntitled'>, IsSafe> = {
  name: always,
  title: always,
  prompt: always,
  run: always,
  context: always,
  jobs: always,
  checkJobs: always,
  agent: always,
  escalate: always,
  attempts: always,
  infraRetries: always,
  timeout: always,
  idle: always,
  lock: always,
  on: always,
  setup: always,
  link: always,
  copy: always,
  services: always,
  env: always,
  follow: always,
  poll: always,
  repeat: always,
  // A run refuses these changes for other reasons.
  base: always,
  branch: always,
  repo: always,
  notify: (_, after) => after !== undefined,
  questions: (_, after) => after !== 'assume',
  deliver: (_, after) => after === undefined || after === 'branch',
  forge: () => false,
  source: (_, after) => after === undefined,
  sandbox: (before, after) => before === 'off' || after === undefined,
  needs: grows,
  verify: (before, after) => grows(before, after) || (Array.isArray(before) && before.every(isNone)),
  steps: grows,
  hooks: (_, after) => after !== false,
  requires: grows,
  forbids: widens,
  forbidPatterns: grows,
  requirements: grows,
  agents: grows,
  repos: grows,
  // An empty list unprotects even the plan file.
  protect: (before, after) => json(after) !== '[]' && widens(before, after),
  files: (before, after) => after !== undefined && (before === undefined || narrows(before, after)),
  generated: narrows,
  supersedes: shrinks,
  approve: turnsOn,
  baseMayFail: turnsOff,
  allowEmpty: turnsOff,
  allowTestChanges: turnsOff,
  maxNewDependencies: falls,
  budget: everyLimitFalls,
  review: gainsReviewers,
  waveReview: gainsReviewers,
  wave: isNew,
};

type Key = keyof typeof isSafeChange;
type Keyed = Partial<Record<Key, unknown>>;
const keys = Object.keys(isSafeChange) as Key[];

function changesOfKeys(before: Keyed, after: Keyed, task?: string): Change[] {
  return keys.flatMap((key) => {
    const [was, is] = [before[key], after[key]];
    if (json(was) === json(is)) return [];
    const what = key === 'hooks' || isEmpty(was) === isEmpty(is) ? 'changed' : isEmpty(was) ? 'added' : 'removed';
    return { what, key, task, loosens: !isSafeChange[key](was, is) };
  });
}

/** A new task loosens a run if it opts out of a plan-wide gate, or supersedes another task's checks. */
function optsOut(plan: Plan, task: Task): boolean {
  const { approve, review, forbidPatterns, maxNewDependencies, budget } = plan;
  const steps = stepsOfTask({ ...task, steps: undefined }, plan);
  const gates = { approve, forbidPatterns, maxNewDependencies, steps, budget: budget?.task, supersedes: [] };
  const isLooser = changesOfKeys(gates, task).some(({ key = '', loosens }) => loosens && !isEmpty(Object(gates)[key]));
  return isLooser || task.supersedes.length > 0 || (review !== undefined && isEmpty(task.review?.by));
}

/** Finds the renamed tasks, and applies their new ids to the earlier plan. */
function withNewIds(before: Plan, after: Plan): { before: Plan; renames: Change[] } {
  const onlyIn = (plan: Plan, other: Plan) => {
    const ids = new Set(other.tasks.map(({ id }) => id));
    const own = plan.tasks.filter(({ id }) => !ids.has(id));
    return own.map(({ id, prompt, run, repo }): [string, string] => [json([prompt, run, repo]), id]);
  };
  const ids = new Map(pairUp(onlyIn(before, after), onlyIn(after, before)));
  const now = (id: string) => ids.get(id) ?? id;
  const tasks = before.tasks.map((task) => ({
    ...task,
    id: now(task.id),
    needs: task.needs.map(now),
    supersedes: task.supersedes.map(now),
  }));
  const renames = [...ids].map(([old, id]): Change => ({ what: 'renamed', task: `${old} to ${id}`, loosens: false }));
  return { before: { ...before, tasks }, renames };
}

export function changesBetween(given: Plan, after: Plan): Change[] {
  const { before, renames } = withNewIds(given, after);
  const earlier = new Map(before.tasks.map((task) => [task.id, task]));
  const ids = new Set(after.tasks.map(({ id }) => id));
  const atTop = changesOfKeys(before, after);
  // A change that a task only inherits is reported once, for the plan.
  const isOwn = ({ key, loosens }: Change) => !atTop.some((top) => top.key === key && (top.loosens || !loosens));
  const ofTasks = after.tasks.flatMap((task): Change[] => {
    const was = earlier.get(task.id);
    if (!was) return [{ what: 'added', task: task.id, loosens: optsOut(before, task) }];
    if (json(was) === json(task)) return [];
    return changesOfKeys(was, task, task.id).filter((change) => change.key === 'verify' || isOwn(change));
  });
  const dropped = before.tasks.filter(({ id }) => !ids.has(id));
  return [
    ...atTop,
    ...renames,
    ...ofTasks,
    ...dropped.map(({ id }): Change => ({ what: 'removed', task: id, loosens: true })),
  ];
}

/** Such as "removed verify", "changed prompt of a, b" and "added task c". */
export function describeChanges(changes: Change[]): string[] {
  const groups = new Map<string, string[]>();
  for (const { what, key, task } of changes) {
    const words = `${what} ${key === undefined ? 'task' : task === undefined ? key : `${key} of`}`;
    const tasks = groups.get(words) ?? [];
    groups.set(words, tasks);
    if (task !== undefined) tasks.push(task);
  }
  return [...groups].map(([words, tasks]) => (tasks.length > 0 ? `${words} ${listed(tasks)}` : words));
}
