import type { Backoff } from '../../machines/fault.js';
import type { Finding } from '../../machines/finding.js';
import { ownerOf } from '../../machines/keys.js';
import { addUsage, noUsage } from '../../machines/usage.js';
import type { Reason, Usage } from '../../machines/values.js';
import type { Loss } from '../../persistence/load.js';
import { dependencyOrder } from '../../plan/graph.js';
import { branchOf, type Plan, type Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { damageMessage, harmTo } from '../harm.js';
import type { View } from './model.js';

const taskStates = ['pending', 'allocating', 'executing', 'accepting', 'landed', 'blocked', 'skipped'] as const;
export type TaskState = (typeof taskStates)[number];
export type RunState = 'new' | 'running' | 'interrupted' | 'waiting' | 'blocked' | 'done';

export interface Waiting {
  kind: 'dependency' | 'question' | 'approval' | 'budget' | 'limit' | 'checkout' | 'delivery' | 'manual';
  message: string;
  remedy: string;
}

export interface TaskStatus {
  id: string;
  title: string;
  state: TaskState;
  /** The full state, such as `accepting.verifying`. */
  path: string;
  /** Attempts spent, and the one under way. */
  attempts: number;
  /** Its commit on the integration branch. */
  commit: string | null;
  /** Its latest work, landed or not. */
  work: string | null;
  knownIssues: Finding[];
  findings: Finding[];
  /** Checks that passed only on a retry. */
  flaky: string[];
  assumptions: string[];
  usage: Usage;
  /** When it last changed. */
  since?: string;
  reason?: Reason;
  waiting?: Waiting;
}

export interface Status {
  name: string;
  branch: string;
  state: RunState;
  /** The state of the run machine. */
  path: string | null;
  usage: Usage;
  tasks: TaskStatus[];
  /** Why the run itself cannot go on. */
  reason?: Reason;
  warnings: string[];
}

export interface Circumstances {
  isLive: boolean;
  /** Damage that no owner has dealt with yet. */
  losses?: readonly Loss[];
  /** Why the plan file cannot go on with this run. */
  mismatch?: Reason;
}

const retrying = ({ message, until }: Backoff): Waiting => ({
  kind: 'limit',
  message: `${message}; it goes again at ${new Date(until).toISOString()}`,
  remedy: 'ashore run',
});

/** What the machines that a task has started are waiting for, by task. */
function innerWaits({ landings, checks }: View, branch: string): Map<string, Waiting> {
  const waits = new Map<string, Waiting>();
  for (const { name, path, context } of checks.values()) {
    if (path === 'waiting' && context.backoff) waits.set(ownerOf(name), retrying(context.backoff));
  }
  const at = [...landings.values()].find(({ path }) => path === 'checkedOut')?.context.checkedOutAt;
  if (!at) return waits;
  const message = `${branch} is checked out in ${at}, and moving it would disturb that checkout`;
  const remedy = `In ${at}: git switch --detach. Then: ashore run`;
  for (const { name, path } of landings.values()) {
    if (path === 'checkedOut' || path === 'inLine') waits.set(ownerOf(name), { kind: 'checkout', message, remedy });
  }
  return waits;
}

function taskStatusOf(
  { id, title }: Task,
  view: View,
  losses: readonly Loss[],
  inner: Waiting | undefined,
): TaskStatus {
  const seen = view.tasks.get(id);
  const context = seen?.context;
  const isDamaged = losses.length > 0 && harmTo(id, seen, losses) === 'surely';
  const path = isDamaged ? 'blocked' : (seen?.path ?? 'pending');
  const isUnderWay = /^executing\.(implementing|remediating)$/.test(path) && !context?.isFree;
  const status: TaskStatus = {
    ...{ id, title, state: taskStates.find((state) => path.startsWith(state)) ?? 'pending', path },
    attempts: (context?.attempts ?? 0) + Number(isUnderWay),
    commit: path === 'landed' ? (context?.commit ?? null) : null,
    work: context?.work?.commit ?? null,
    knownIssues: [],
    findings: context?.findings ?? [],
    flaky: context?.flaky ?? [],
    assumptions: context?.assumptions ?? [],
    usage: context?.usage ?? noUsage,
    since: seen && new Date(seen.at).toISOString(),
  };
  const outcome = context?.execution?.outcome;
  if (isDamaged) status.reason = { kind: 'damaged', message: damageMessage(id), remedy: 'ashore reconcile' };
  else if (context?.reason) status.reason = context.reason;
  else if (path.endsWith('question') && outcome?.kind === 'asked') {
    status.waiting = { kind: 'question', message: outcome.question, remedy: `ashore answer ${id} "<your answer>"` };
  } else if (path.includes('.waiting') && context?.backoff) status.waiting = retrying(context.backoff);
  else if (inner) status.waiting = inner;
  return status;
}

const isFinished = ({ state }: TaskStatus) => state === 'landed' || state === 'skipped';

/** Says what each pending task waits for. Its remedy is that of whatever is stuck at the head of its chain. */
function explainPending(plan: Plan, tasks: Map<string, TaskStatus>): void {
  const needsOf = new Map(plan.tasks.map(({ id, needs }) => [id, needs]));
  for (const id of dependencyOrder(plan.tasks)) {
    const task = tasks.get(id);
    if (task?.state !== 'pending') continue;
    const unmet = (needsOf.get(id) ?? []).flatMap((need) => tasks.get(need) ?? []).filter((need) => !isFinished(need));
    if (unmet.length === 0) continue;
    const remedies = unmet.map(({ reason, waiting }) => (reason ?? waiting)?.remedy ?? 'ashore run');
    const remedy = remedies.find((each) => each !== 'ashore run') ?? 'ashore run';
    task.waiting = { kind: 'dependency', message: `needs ${listed(unmet.map((need) => need.id))}`, remedy };
  }
}

export const needsPerson = ({ waiting }: TaskStatus) =>
  waiting !== undefined && !['dependency', 'limit'].includes(waiting.kind);

function runStateOf(view: View, tasks: TaskStatus[], reason: Reason | undefined, isLive: boolean): RunState {
  const { run } = view;
  if (isLive) return 'running';
  if (run?.path === 'starting.refused') return 'new';
  if (reason) return 'blocked';
  if (!run && !tasks.some(({ reason }) => reason?.kind === 'damaged')) return 'new';
  if (tasks.every(isFinished))
    return run?.path === 'done' && tasks.every(({ id }) => (view.tasks.get(id)?.seq ?? 0) < run.seq)
      ? 'done'
      : 'interrupted';
  // With the branch checked out, the waiting tasks take up every worktree, and hold back tasks that are ready.
  const isHeldUp =
    tasks.some(({ waiting }) => waiting?.kind === 'checkout') && (run?.path === 'waiting' || run?.path === 'blocked');
  const canRun = (task: TaskStatus) =>
    !isFinished(task) && task.state !== 'blocked' && (!task.waiting || task.waiting.kind === 'limit');
  if (!isHeldUp && tasks.some(canRun)) return 'interrupted';
  return tasks.some(({ state }) => state === 'blocked') ? 'blocked' : 'waiting';
}

export function statusOf(view: View, plan: Plan, { isLive, losses = [], mismatch }: Circumstances): Status {
  const branch = branchOf(plan);
  const inner = innerWaits(view, branch);
  const tasks = plan.tasks.map((task) => taskStatusOf(task, view, losses, inner.get(task.id)));
  explainPending(plan, new Map(tasks.map((task) => [task.id, task])));

  const isUnreadable = losses.length > 0 && !view.run && view.tasks.size === 0;
  const damage = {
    kind: 'damaged',
    message: "the run's stored records are damaged",
    remedy: 'ashore reconcile',
  } as const;
  const isCurrent = view.run?.path === 'starting.refused' || tasks.every(isFinished);
  const reason = mismatch ?? (isUnreadable ? damage : (isCurrent && view.run?.context.reason) || undefined);
  const isDamaged = losses.some(({ id }) => id === undefined) && !isUnreadable;
  return {
    ...{ name: plan.name, branch, state: runStateOf(view, tasks, reason, isLive), path: view.run?.path ?? null },
    usage: [...view.tasks.values()].reduce((sum, { context }) => addUsage(sum, context.usage), noUsage),
    tasks,
    reason,
    warnings: [...view.warnings.values(), ...(isDamaged ? [`Some of ${damage.message}. See: ${damage.remedy}`] : [])],
  };
}
