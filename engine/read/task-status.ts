import { keyOf, ownerOf } from '../../machines/keys.js';
import { obstaclesOf } from '../../machines/landing/turns.js';
import { blockingIn, knownIssuesIn } from '../../machines/review/memory.js';
import { is, standingOf, taskAt } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import { nextAgent } from '../../machines/task/rules/agent.js';
import { contenderOf } from '../../machines/task/rules/contender.js';
import type { Plan, Task } from '../../plan/plan.js';
import { branchIn, inRepo, repoOf } from '../../plan/repositories.js';
import { shownAs } from '../../plan/waves.js';
import { noUsage } from '../budget/spend.js';
import { damageMessage, damageTo } from '../recovery/damage-scope.js';
import { termsOf } from '../runtime/settings.js';
import type { View } from './model.js';
import { settingsIn } from './model.js';
import { retrying, waitForFunctions, waitOf } from './needs.js';
import type { Seen } from './records.js';
import { type Circumstances, type TaskStatus, taskStates, type Waiting, type WaveStatus } from './types.js';

/** What the machines that a task or a wave has started are doing, or waiting for. */
type Inner = Pick<TaskStatus, 'waiting' | 'activity'>;

export function innerOf(
  { tasks, landings, checks, readings }: View,
  plan: Plan,
  { activityOf }: Circumstances,
): Map<string, Inner> {
  const inner = new Map<string, Inner>();
  for (const seen of [...checks.values(), ...readings.values()]) {
    const { name, context } = seen;
    if (is(seen, 'backingOff') && context.backoff) inner.set(ownerOf(name), { waiting: retrying(context.backoff) });
    if (is(seen, 'heldUp') && 'holdUp' in context && context.holdUp)
      inner.set(ownerOf(name), { waiting: context.holdUp });
  }
  for (const seen of [...checks.values(), ...readings.values()]) {
    const { name, context } = seen;
    if (!is(seen, 'runsJob')) continue;
    const who =
      'commission' in context ? context.commission.seat : `check ${context.index + 1} of ${context.chosen?.size}`;
    const activity = [who, activityOf?.(keyOf(context))].filter(Boolean).join(': ');
    const beside = inner.get(ownerOf(name))?.waiting;
    inner.set(ownerOf(name), { activity, ...(beside?.kind === 'limit' && { waiting: beside }) });
  }

  const contenders = [...tasks.values()].flatMap((seen) => contenderOf(seen) ?? []);
  for (const [name, { task, file }] of obstaclesOf(contenders)) {
    if (!is(tasks.get(name), 'yielding')) continue;
    const ahead = tasks.get(task);
    const remedy = (ahead && waitOf(ahead)?.remedy) ?? 'ashore run';
    const message = `${task} changes ${file ?? 'the same files'} too, and goes first`;
    inner.set(name, { waiting: { kind: 'dependency', message, remedy } });
  }

  for (const held of [...landings.values()].filter((seen) => is(seen, 'checkedOut'))) {
    const [at, repo] = [held.context.checkedOutAt, repoOf(plan, ownerOf(held.name))];
    const message = `${branchIn(plan, repo)} is checked out in ${at}, and moving it would disturb that checkout`;
    const waiting: Waiting = { kind: 'checkout', message, remedy: `In ${at}: git switch --detach. Then: ashore run` };
    for (const seen of landings.values())
      if (is(seen, 'checkedOut', 'inLine') && repoOf(plan, ownerOf(seen.name)) === repo)
        inner.set(ownerOf(seen.name), { waiting });
  }
  return inner;
}

/** The key of the executor's job, while there is one. */
function executorKey(seen: Seen<'task'>): string | undefined {
  if (!is(seen, 'runsJob')) return undefined;
  return is(seen, 'repairing') ? keyOf({ name: keyOf(seen.context), step: 1 }) : keyOf(seen.context);
}

function nextAgentOf(task: Task, view: View, context: TaskContext | undefined, isUnderWay: boolean) {
  // Count the pin of the running attempt as spent.
  const standing =
    context && isUnderWay
      ? { ...context, attempts: context.attempts + 1, spentPin: context.usedPin ?? context.spentPin }
      : context;
  return nextAgent(standing, termsOf(task, settingsIn(view)));
}

const stateOf = (path: string) =>
  taskStates.find((state) => path.startsWith(state)) ??
  (is(taskAt(path), 'reverting') ? 'accepting' : is(taskAt(path), 'answered') ? 'landed' : 'pending');

const untouched = (id: string, title: string): TaskStatus => ({
  id,
  title,
  needs: [],
  state: 'pending',
  path: 'pending',
  attempts: 0,
  commit: null,
  delivered: false,
  work: null,
  knownIssues: [],
  unverified: [],
  findings: [],
  flaky: [],
  assumptions: [],
  checked: true,
  usage: noUsage,
});

export function taskStatusOf(
  task: Task,
  view: View,
  { losses = [], activityOf }: Circumstances,
  inner: Inner | undefined,
): TaskStatus {
  const last = view.tasks.get(task.id);
  const isDamaged = losses.length > 0 && damageTo(task.id, last, losses) === 'surely';
  const seen = isDamaged ? undefined : last;
  const context = seen?.context;
  const path = isDamaged ? 'blocked' : (seen?.path ?? 'pending');
  const job = seen && executorKey(seen);
  const isUnderWay = job !== undefined && !context?.isFree;
  const next = last?.isDone || last?.context.commit ? undefined : nextAgentOf(task, view, last?.context, isUnderWay);
  const entry = view.entries.get(task.id);
  const isReverted = is(seen, 'skipped') || context?.reason?.kind === 'reverted';
  // One literal with no spread in it, which V8 builds ten times as fast.
  return {
    id: task.id,
    formerly: context?.formerly,
    title: task.title,
    source: entry && { url: entry.issue?.url, withdrawn: entry.withdrawn?.why },
    repo: task.repo,
    needs: task.needs,
    wave: task.wave,
    state: stateOf(path),
    path,
    attempts: (last?.context.attempts ?? 0) + Number(isUnderWay),
    commit: is(seen, 'landed', 'reverting') ? (context?.commit ?? null) : null,
    delivered: context?.delivered !== undefined,
    work: context?.work?.commit ?? null,
    knownIssues: context?.review ? knownIssuesIn(context.review, context.waived) : [],
    unverified: context?.review?.unverified ?? [],
    findings: context?.findings ?? [],
    flaky: context?.flaky ?? [],
    assumptions: context?.assumptions ?? [],
    checked: Boolean(context?.checkedBy || context?.review?.cycles),
    summary: context?.account?.summary,
    edits: context?.edits,
    rulings: context?.rulings,
    leftOut: context?.leftOut,
    usage: noUsage,
    agent: last?.context.agent?.agent,
    agentBy: last?.context.agent?.by,
    nextAgent: next?.agent,
    nextAgentBy: next?.by,
    since: seen?.at ? new Date(seen.at).toISOString() : undefined,
    activity: job === undefined ? seen && inner?.activity : activityOf?.(job),
    reason: isDamaged
      ? { kind: 'damaged', message: damageMessage(task.id), remedy: 'ashore reconcile' }
      : (context?.reason ?? undefined),
    worktree: context?.loan?.worktree,
    reverted: (isReverted && context?.reverted) || undefined,
    revertFailure: context?.revert?.failure?.message,
    waiting:
      waitForFunctions(view.lacks.get(task.id)) ??
      (seen && ((seen.isDone ? undefined : waitOf(seen)) ?? inner?.waiting)),
  };
}

const waveStates = { pending: 'pending', underWay: 'accepting', blocked: 'blocked', finished: 'landed' } as const;

export function waveStatusOf(
  { id, wave, repo }: { id: string; wave: number; repo?: string },
  view: View,
  inner: Inner | undefined,
): WaveStatus {
  const status = { ...untouched(shownAs(id), `The review of wave ${wave}${inRepo(repo)}`), wave, repo, cycles: 0 };
  const seen = view.waves.get(id);
  if (!seen) return status;
  const { review, waived, reason, approvedBy } = seen.context;
  return {
    ...status,
    ...inner,
    path: seen.path,
    state: waveStates[standingOf(seen)],
    cycles: review?.cycles ?? 0,
    findings: blockingIn(review, waived),
    knownIssues: knownIssuesIn(review, waived),
    unverified: review?.unverified ?? [],
    since: new Date(seen.at).toISOString(),
    reason: reason ?? undefined,
    approvedBy: approvedBy ?? undefined,
  };
}
