import { runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import { followedBy, isFollowUpName } from '../../machines/task/follow-up.js';
import { isSyncName } from '../../machines/task/sync.js';
import type { Reason, Usage } from '../../machines/values.js';
import { dependencyOrder } from '../../plan/graph.js';
import { branchOf, checksIn, type Plan } from '../../plan/plan.js';
import { listRepos } from '../../plan/repositories.js';
import { checksOver, isReviewed } from '../../plan/unchecked.js';
import { listed } from '../../plan/warnings.js';
import { barrierOf, barriersOf, shownAs, waveOf, withBarriers } from '../../plan/waves.js';
import { budgetStatusOf } from '../budget/budget-status.js';
import { drafter } from '../budget/draft-charges.js';
import { addUsage, breakdownOf, noUsage } from '../budget/spend.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { explainDeliveries, isUndelivered, waitFor, warningsOfPulls } from './delivery.js';
import { estimateEnd } from './estimate.js';
import type { View } from './model.js';
import { describeOutage, outagesIn } from './outages.js';
import { explainSteps, hasOpenStep } from './steps.js';
import { innerOf, taskStatusOf, waveStatusOf } from './task-status.js';
import {
  type Circumstances,
  isSetAside,
  type RunState,
  type Status,
  type TaskStatus,
  type WaveStatus,
} from './types.js';

export * from './types.js';

const isFinished = ({ state }: TaskStatus) => state === 'landed' || state === 'skipped';

/** Such a task is listed only while it lasts. */
const isPassing = (id: string) => isSyncName(id) || isFollowUpName(id);

/** The run has nothing left to do for it. */
const isSettled = (task: TaskStatus) =>
  isFinished(task) && !hasOpenStep(task) && (!isUndelivered(task) || task.delivery?.state === 'open');

/** Says what each pending task waits for. The remedy is that of whatever is stuck at the head of its chain of needs. */
function explainPending(plan: Plan, view: View, byName: Map<string, TaskStatus>): void {
  const isAway = (task: TaskStatus) =>
    (isUndelivered(task) && plan.deliver !== 'stack') ||
    (view.run && view.tasks.get(task.id)?.context.delivered?.isMissing);
  if (![...byName.values()].some(({ state }) => state === 'pending')) return;
  const matters = (task: TaskStatus | undefined) => task?.state === 'pending' || (task && isAway(task));
  const nodes = withBarriers(plan.tasks).filter(({ id }) => waveOf(id) !== undefined || matters(byName.get(id)));
  const needsOf = new Map(nodes.map(({ id, needs }) => [id, needs]));
  // Maps an undelivered task to itself, and a wave to an undelivered task of that wave or an earlier one.
  const undelivered = new Map<string, TaskStatus | undefined>();
  for (const id of dependencyOrder(nodes)) {
    const task = byName.get(id);
    const holder = needsOf
      .get(id)
      ?.map((need) => undelivered.get(need))
      .find(Boolean);
    const isWave = waveOf(id) !== undefined;
    undelivered.set(id, isWave ? holder : task && isAway(task) ? task : undefined);
    if (task?.state !== 'pending') continue;
    const unmet = (needsOf.get(id) ?? []).flatMap((need) => byName.get(need) ?? []).filter((need) => !isFinished(need));
    if (unmet.length === 0 && holder && !isWave) task.waiting = waitFor(holder);
    if (unmet.length === 0) continue;
    const remedies = unmet.map(({ reason, waiting }) => (reason ?? waiting)?.remedy ?? 'ashore run');
    const remedy = remedies.find((each) => each !== 'ashore run') ?? 'ashore run';
    task.waiting = { kind: 'dependency', message: `needs ${listed(unmet.map((need) => need.id))}`, remedy };
  }
}

/** Only an engine lifts a wait for the budget, so until one runs, a `set` would seem to have done nothing. */
function explainSetBudgets({ run, budgetsSet }: View, tasks: TaskStatus[]): void {
  for (const task of tasks.filter(({ waiting }) => waiting?.kind === 'budget')) {
    const owner = task.waiting?.remedy.startsWith(`ashore set ${followedBy(task.id)} `) ? followedBy(task.id) : '';
    if ((budgetsSet.get(owner) ?? 0) > (run?.seq ?? 0))
      task.waiting = {
        kind: 'limit',
        message: 'the budget has been set anew, and the next engine looks again',
        remedy: 'ashore run',
      };
  }
}

/** Work may also be judged with its wave, or on the final tip. Work that did not land here goes by what the plan holds. */
function markChecked(plan: Plan, view: View, tasks: TaskStatus[], waves: WaveStatus[]): void {
  const reviewed = new Set(waves.flatMap(({ wave, repo, cycles }) => (cycles > 0 ? barrierOf(wave, repo) : [])));
  for (const [index, task] of plan.tasks.entries()) {
    const status = tasks[index];
    if (!status || status.checked) continue;
    const checks = checksIn({ verify: checksOver(plan, task) });
    status.checked =
      status.state === 'landed' && status.work !== null
        ? (task.wave !== undefined && reviewed.has(barrierOf(task.wave, task.repo))) ||
          (checks.length > 0 && is(view.run, 'done'))
        : checks.length > 0 || isReviewed(plan, task);
  }
}

function runStateOf(
  view: View,
  tasks: TaskStatus[],
  all: TaskStatus[],
  reason: Reason | undefined,
  isLive: boolean,
): RunState {
  const { run } = view;
  if (isLive) return 'running';
  // The run's own record may be lost or begun anew, while its tasks show what it has done.
  const isNew = !all.some(({ work, attempts }) => work || attempts > 0);
  if (!run && isNew && !reason && tasks.length > 0 && tasks.every(({ delivered }) => delivered)) return 'done';
  if (isNew && is(run, 'refused') && run?.context.started.length === 0) return 'new';
  if (reason && !all.some((task) => task.reason === reason)) return 'blocked';
  if (!run) return all.some((task) => task.reason?.kind === 'damaged') ? 'blocked' : isNew ? 'new' : 'interrupted';

  // Neither a delivery, a follow-up nor a sync that was given up has moved the tip.
  const moved = [...view.tasks.values()].filter(
    (seen) => !seen.context.delivered && !(seen.name.includes('@') && !seen.context.commit),
  );
  const isUpToDate = [...moved, ...view.waves.values()].every(({ seq }) => seq < run.seq);
  if (all.every(isSettled)) return is(run, 'done') && isUpToDate ? 'done' : 'interrupted';
  // If the engine ended on a wait, nothing more could run, even if a task looks ready from here.
  const isHeldUp =
    isUpToDate &&
    is(run, 'atRest') &&
    !is(run, 'done', 'refused') &&
    all.some(({ waiting }) => waiting && waiting.kind !== 'dependency');
  const canRun = (task: TaskStatus) =>
    !isSettled(task) && task.state !== 'blocked' && (!task.waiting || task.waiting.kind === 'limit');
  if (!isHeldUp && all.some(canRun)) return 'interrupted';
  return all.some(({ state }) => state === 'blocked') ? 'blocked' : 'waiting';
}

function warningsOfBase(view: View, tasks: TaskStatus[]): string[] {
  const noted = tasks.map(({ id }) => view.tasks.get(id)?.context).filter((each) => each?.isByName || each?.sync);
  const contexts = noted.flatMap((each) => each ?? []);
  const byName = contexts.flatMap(({ name, isByName }) => (isByName ? name : []));
  const notice = `${listed(byName)} ${byName.length > 1 ? 'count' : 'counts'} as done by a trailer with no hash, which matches by the run's name and the id alone. If a prompt has changed since, give its task a new id.`;
  return [
    ...contexts.flatMap(({ name, sync }) =>
      sync?.refusal?.isBroken ? `${sync.refusal.message}. See: ashore why ${name}` : [],
    ),
    ...(byName.length > 0 ? [notice] : []),
  ];
}

const damage = {
  kind: 'damaged',
  message: "the run's stored records are damaged",
  remedy: 'ashore reconcile',
} as const;

export function statusOf(view: View, given: Plan, circumstances: Circumstances): Status {
  const { isLive, losses = [], mismatch, archive } = circumstances;
  const plan = withOwnTasks(given, view);
  const branch = branchOf(plan);
  const inner = innerOf(view, plan, circumstances);
  const tasks = plan.tasks.map((task) => taskStatusOf(task, view, circumstances, inner.get(task.id)));
  const waves = barriersOf(plan.tasks).map((barrier) => waveStatusOf(barrier, view, inner.get(barrier.id)));
  const byName = new Map<string, TaskStatus>();
  for (const task of tasks) byName.set(task.id, task);
  for (const each of waves) byName.set(barrierOf(each.wave, each.repo), each);
  markChecked(plan, view, tasks, waves);
  explainDeliveries(plan, view, tasks, isLive);
  if (archive?.state === 'finished') for (const task of tasks) task.delivered = task.commit !== null;
  explainSteps(plan, view, tasks, circumstances);
  if (!isLive) explainSetBudgets(view, [...tasks, ...waves]);
  explainPending(plan, view, byName);
  for (const task of isLive ? tasks : [])
    if (task.waiting?.kind === 'delivery')
      task.waiting.remedy = task.waiting.remedy.replace(/\.? +Then: ashore run$/, '');

  const spend = breakdownOf(view.charges.values());
  const renamed = new Map(tasks.flatMap((task) => task.formerly?.map((old) => [old, task] as const) ?? []));
  for (const row of spend) {
    const spender = circumstances.showsSyncs ? row.task : followedBy(row.task);
    const owner = byName.get(spender) ?? renamed.get(spender);
    if (owner) owner.usage = addUsage(owner.usage, row);
    row.task = row.task === drafter ? 'draft' : (owner?.id ?? shownAs(row.task));
  }

  const all = [...byName.values()].filter((task) => !isSetAside(task));
  const isUnreadable = losses.length > 0 && !view.run && view.tasks.size === 0;
  const isCurrent = is(view.run, 'refused') || all.every(isFinished);
  const own = isUnreadable ? damage : (isCurrent && view.run?.context.reason) || undefined;
  const reason = mismatch ?? own ?? waves.find((wave) => wave.reason)?.reason;
  const ownWait = inner.get(runName)?.waiting;
  const outages = outagesIn(view);
  const held = [...view.entries.values()].flatMap(({ id, issue, hold, withdrawn }) =>
    hold && !withdrawn ? { id, url: issue?.url, why: hold } : [],
  );
  const isDamaged = losses.some(({ id }) => id === undefined) && !isUnreadable;
  const end = isLive && view.pace && estimateEnd(plan.tasks, tasks, view.pace, circumstances.now ?? Date.now());
  return {
    name: plan.name,
    branch,
    repos: listRepos(plan),
    state: archive?.state === 'finished' ? 'done' : runStateOf(view, tasks, all, reason, isLive),
    archive: archive && { ...archive, at: new Date(archive.at).toISOString() },
    path: view.run?.path ?? null,
    estimatedEnd: end ? new Date(end).toISOString() : undefined,
    usage: spend.reduce<Usage>(addUsage, noUsage),
    budget: budgetStatusOf(plan, view, circumstances.now),
    spend,
    tasks: circumstances.showsSyncs ? tasks : tasks.filter((task) => !isPassing(task.id) || !isFinished(task)),
    waves,
    pullRequests: view.pulls.size > 0 ? [...view.pulls.values()].flatMap(({ url }) => url ?? []) : undefined,
    source: plan.source && { label: plan.source.label, command: plan.source.command, held },
    reason,
    outages: outages.length > 0 ? outages : undefined,
    warnings: [
      ...outages.map(describeOutage),
      ...view.warnings.values(),
      ...warningsOfBase(view, tasks),
      ...warningsOfPulls(view),
      ...held.map(({ id, why }) => `${id} has not started: ${why}.`),
      ...(ownWait ? [`The run's own checks wait: ${ownWait.message}`] : []),
      ...tasks.flatMap(({ id, revertFailure: why }) =>
        why ? `${id} was not reverted: ${why}. See: ashore why ${id}` : [],
      ),
      ...(isDamaged ? [`Some of ${damage.message}. See: ${damage.remedy}`] : []),
    ],
  };
}
