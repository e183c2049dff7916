import type { Choice } from '../../machines/clearance.js';
import type { Backoff } from '../../machines/fault.js';
import type { Finding } from '../../machines/finding.js';
import { keyOf, ownerOf } from '../../machines/keys.js';
import { nextAgent } from '../../machines/task/agent.js';
import type { Reason, Usage } from '../../machines/values.js';
import type { Loss } from '../../persistence/load.js';
import { dependencyOrder } from '../../plan/graph.js';
import { branchOf, type Plan, type Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { damageMessage, harmTo } from '../harm.js';
import { budgetOf, termsOf } from '../settings.js';
import { addUsage, breakdownOf, noUsage, type Spent } from '../spend.js';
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
  /** The agent of its latest run, and who decided on it. */
  agent?: string;
  agentBy?: string;
  /** The agent that would make its next attempt. */
  nextAgent?: string;
  nextAgentBy?: string;
  /** What its running job is doing, in words. */
  activity?: string;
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
  /** The same sum by task, role and model. */
  spend: Spent[];
  budget?: { usd?: number; tokens?: number };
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
  /** What the job with this key is doing. */
  activityOf?(key: string): string | undefined;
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

function agentsOf(task: Task, view: View, isUnderWay: boolean): Partial<TaskStatus> {
  const seen = view.tasks.get(task.id);
  const context = seen?.context;
  // The pin of the attempt under way is as good as spent.
  const standing =
    context && isUnderWay
      ? { ...context, attempts: context.attempts + 1, spentPin: context.usedPin ?? context.spentPin }
      : context;
  const next: Choice | undefined = seen?.isDone
    ? undefined
    : nextAgent(
        standing,
        termsOf(task, (name = '') => view.settings.get(name) ?? {}),
      );
  return { agent: context?.agent?.agent, agentBy: context?.agent?.by, nextAgent: next?.agent, nextAgentBy: next?.by };
}

function taskStatusOf(
  task: Task,
  view: View,
  { losses = [], activityOf }: Circumstances,
  inner: Waiting | undefined,
): TaskStatus {
  const { id, title } = task;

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
    usage: noUsage,
    ...agentsOf(task, view, isUnderWay),
    since: seen && new Date(seen.at).toISOString(),
  };
  if (context && path === 'executing.implementing') status.activity = activityOf?.(keyOf(context));
  if (context && path === 'executing.remediating')
    status.activity = activityOf?.(keyOf({ name: keyOf(context), step: 1 }));
  const outcome = context?.execution?.outcome;
  if (isDamaged) status.reason = { kind: 'damaged', message: damageMessage(id), remedy: 'ashore reconcile' };
  else if (context?.reason) status.reason = context.reason;
  else if (path.endsWith('question') && outcome?.kind === 'asked') {
    status.waiting = { kind: 'question', message: outcome.question, remedy: `ashore answer ${id} "<your answer>"` };
  } else if (/waiting\.(limit|budget|login)$/.test(path) && context?.holdUp) status.waiting = context.holdUp;
  else if (path.includes('.waiting') && context?.backoff) status.waiting = retrying(context.backoff);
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
  // If the engine came to rest after the last change, it knew best that nothing more could run.
  const isHeldUp =
    (run?.path === 'waiting' || run?.path === 'blocked') &&
    tasks.some(({ waiting }) => waiting && waiting.kind !== 'dependency') &&
    [...view.tasks.values()].every(({ seq }) => seq < run.seq);
  const canRun = (task: TaskStatus) =>
    !isFinished(task) && task.state !== 'blocked' && (!task.waiting || task.waiting.kind === 'limit');
  if (!isHeldUp && tasks.some(canRun)) return 'interrupted';
  return tasks.some(({ state }) => state === 'blocked') ? 'blocked' : 'waiting';
}

export function statusOf(view: View, plan: Plan, circumstances: Circumstances): Status {
  const { isLive, losses = [], mismatch } = circumstances;
  const branch = branchOf(plan);
  const inner = innerWaits(view, branch);
  const tasks = plan.tasks.map((task) => taskStatusOf(task, view, circumstances, inner.get(task.id)));
  const byId = new Map(tasks.map((task) => [task.id, task]));
  explainPending(plan, byId);
  const spend = breakdownOf(view.charges.values());
  for (const row of spend) {
    const task = byId.get(row.task);
    if (task) task.usage = addUsage(task.usage, row);
  }
  const budget = budgetOf(plan, view.settings.get('') ?? {});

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
    usage: spend.reduce<Usage>(addUsage, noUsage),
    spend,
    budget: budget.usd === undefined && budget.tokens === undefined ? undefined : budget,
    tasks,
    reason,
    warnings: [...view.warnings.values(), ...(isDamaged ? [`Some of ${damage.message}. See: ${damage.remedy}`] : [])],
  };
}
