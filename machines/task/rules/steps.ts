import { type Finding, findingOf } from '../../finding.js';
import { present } from '../../present.js';
import type { PlannedStep, StepResult, StepsRequest } from '../../steps/context.js';
import type { Reason } from '../../values.js';
import type { TaskContext, Update } from '../context.js';

// Which of a task's own steps must run, and what their results mean for it.

/** The same for the same patch, so that a waiver outlasts a clean rebase and covers no other work. */
const findingIdOf = ({ assessment }: TaskContext, step: string) =>
  findingOf('step', '', { title: step, extent: assessment?.patch }).id;

/** A step at `start` passes once for the task's prompt. One at `accept` passes for one tree. */
function hasPassed(context: TaskContext, { id, at, job }: PlannedStep): boolean {
  const last = context.steps?.find((result) => result.id === id);
  const isPassed = last?.outcome === 'passed' && last.job === job && last.at === at;
  if (at === 'start') return isPassed;
  return (isPassed && last.tree === context.work?.tree) || context.waived.includes(findingIdOf(context, id));
}

export const dueAt = (context: TaskContext, point: 'start' | 'accept') =>
  (context.policy?.steps ?? []).filter((step) => step.at === point && !hasPassed(context, step));

/** A person who has claimed the task is not kept waiting for a plan. */
export const needsPlanning = (context: TaskContext) =>
  context.resume === 'executing' && !context.claim && !context.loan && dueAt(context, 'start').length > 0;

export const stepsRequestOf = (context: TaskContext, at: 'start' | 'accept'): StepsRequest => ({
  due: dueAt(context, at),
  work: at === 'accept' ? present(context.work) : null,
  attempt: Math.max(1, context.attempts + Number(at === 'start')),
  notes: context.notes,
  earlier: context.steps ?? [],
  infraRetries: present(context.policy).infraRetries,
});

export function afterSteps({ steps = [] }: TaskContext, results: StepResult[]): Update {
  const latest = results.map((result) => {
    const last = steps.find(({ id }) => id === result.id);
    return last && (last.isRepeat || last.commit !== result.commit) ? { ...result, isRepeat: true } : result;
  });
  return { steps: [...steps.filter(({ id }) => !results.some((result) => result.id === id)), ...latest] };
}

const lastResult = ({ steps }: TaskContext) => present(steps?.at(-1));

export function findingFromStep(context: TaskContext): Finding {
  const { id, commit, failure } = lastResult(context);
  return { ...findingOf('step', commit, present(failure)), id: findingIdOf(context, id) };
}

export function reasonFromStep(context: TaskContext): Reason {
  const { title: message, evidence } = present(lastResult(context).failure);
  return { kind: 'step-failed', message, evidence, remedy: `ashore retry ${context.name}` };
}

export const outlinesIn = ({ steps = [], policy }: TaskContext) =>
  steps.flatMap(({ id, at, outcome, job, summary, signal }) => {
    const text = [summary, signal?.text && `${signal.by} added: ${signal.text}`].filter(Boolean).join('\n\n');
    const isCurrent = policy?.steps?.some((step) => step.id === id && step.job === job);
    return at === 'start' && outcome === 'passed' && isCurrent && text ? { step: id, text } : [];
  });

/** A finished task is kept for good, so its results are cut short. If it is reverted and done anew, its steps run anew. */
export const inBrief = ({ steps }: TaskContext) =>
  steps?.map((result) => ({ ...result, job: '', summary: result.summary.slice(0, 300) }));
