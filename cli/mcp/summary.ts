import type { Status, TaskStatus } from '../../engine/read/status.js';
import type { Finding } from '../../machines/finding.js';
import { is, taskAt } from '../../machines/tags.js';
import { manual } from '../../plan/agents.js';
import { lastLines } from '../text.js';

// Summaries for a host agent. They use up its context, so they leave out what it cannot act on.

const maxTasks = 50;

const findingOf = ({ id, title, file, line, evidence, log }: Finding) => ({
  id,
  title,
  file,
  line,
  evidence: lastLines(evidence, 30) || undefined,
  log,
});

/** The task is finished or needs someone. Other waits, such as for a login, end only if an engine retries. */
export const isAtRest = ({ path }: TaskStatus) => is(taskAt(path), 'finished', 'blocked', 'needsPerson');

function nextFor({ state, path, waiting, reason, nextAgent }: TaskStatus): string | undefined {
  if (state === 'landed' || state === 'skipped' || waiting?.kind === 'dependency') return undefined;
  if (reason?.kind === 'damaged') return `Tell the user to run: ${reason.remedy}`;
  if (reason) return 'Call claim to repair it yourself, or retry.';
  if (is(taskAt(path), 'claimed')) return 'Edit the files in its worktree, then call submit.';
  if (waiting?.kind === 'question') return 'Call answer.';
  if (is(taskAt(path), 'awaitsClaim') || (is(taskAt(path), 'pending') && nextAgent === manual)) return 'Call claim.';
  return waiting && waiting.kind !== 'limit' ? `This is for the user: ${waiting.remedy}` : 'Call wait.';
}

function lineOf(task: TaskStatus) {
  const { id, title, state, path, attempts, commit, worktree, reason, waiting } = task;
  return {
    id,
    title,
    state,
    path,
    attempts,
    commit: commit ?? undefined,
    worktree,
    reason: reason && { kind: reason.kind, message: reason.message },
    waiting: waiting && { kind: waiting.kind, message: waiting.message },
    next: nextFor(task),
  };
}

export function taskSummary(task: TaskStatus) {
  const { findings, knownIssues, reason } = task;
  return {
    ...lineOf(task),
    findings: findings.length > 0 ? findings.map(findingOf) : undefined,
    evidence: findings.length === 0 ? reason?.evidence : undefined,
    knownIssues: knownIssues.length > 0 ? knownIssues.map(({ title }) => title) : undefined,
  };
}

/** In a long plan, the tasks that can be acted on are listed first. */
export function runSummary({ name, branch, state, usage, tasks, waves, reason, warnings }: Status) {
  const counts: Partial<Record<TaskStatus['state'], number>> = {};
  for (const task of tasks) counts[task.state] = (counts[task.state] ?? 0) + 1;
  const rank = (task: TaskStatus) => (nextFor(task) ? Number(!isAtRest(task)) : 2);
  const shown = tasks.length > maxTasks ? tasks.toSorted((a, b) => rank(a) - rank(b)).slice(0, maxTasks) : tasks;
  return {
    name,
    branch,
    state,
    usage,
    counts,
    tasks: shown.map(lineOf),
    tasksLeftOut: tasks.length - shown.length || undefined,
    blockedWaves: waves.some((wave) => wave.reason) ? waves.flatMap((wave) => (wave.reason ? wave.id : [])) : undefined,
    reason,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
