import type { Finding } from '../../machines/finding.js';
import { keyOf, ownerOf } from '../../machines/keys.js';
import type { StepResult, StepsContext } from '../../machines/steps/context.js';
import { commitOfStep, landingFollowedBy, landingOf, lateStepsOf } from '../../machines/steps/standing.js';
import { is, type Position } from '../../machines/tags.js';
import type { Plan } from '../../plan/plan.js';
import { isLate } from '../../plan/steps.js';
import type { View } from './model.js';
import { retrying } from './needs.js';
import type { Seen } from './records.js';
import type { Circumstances, StepStatus, TaskStatus, Waiting } from './types.js';

/** What a person waives to give up a step that failed after its task had landed. */
export function findingOfLateStep({ results, due }: StepsContext): Finding | undefined {
  const { id, commit = '', failure } = results.find((result) => result.id === due[0]?.id) ?? {};
  return failure && { id: `step-${id}`, source: 'step', severity: 'P1', commit, ...failure };
}

export function waitOfSteps(task: string, seen: Position & { context: StepsContext }): Waiting | undefined {
  const { due, ran, holdUp, backoff } = seen.context;
  if (is(seen, 'heldUp')) return holdUp ?? undefined;
  if (is(seen, 'backingOff') && backoff) return retrying(backoff);
  const finding = is(seen, 'blocked') && findingOfLateStep(seen.context);
  if (finding) {
    const remedy = `ashore retry ${task}    Or give the step up: ashore waive ${task} ${finding.id}`;
    return { kind: 'step', message: finding.title, remedy };
  }
  if (!is(seen, 'awaitsSignal')) return undefined;
  const [id, commit] = [due[0]?.id, commitOfStep(seen.context)?.slice(0, 10)];
  const said = ran?.summary ? `. It said: ${ran.summary.slice(0, 600)}` : '';
  const command = (verdict: string) => `ashore signal ${task} ${id} ${verdict} --commit ${commit}`;
  return {
    kind: 'step',
    message: `the step "${id}" waits for a signal on commit ${commit}${said}`,
    remedy: `${command('pass')}    Or: ${command('fail "<why>"')}`,
  };
}

function stateOf(seen: Seen<'steps'>): StepStatus['state'] {
  if (is(seen, 'awaitsSignal')) return 'waiting';
  return is(seen, 'runsJob') ? 'running' : is(seen, 'atRest') ? 'pending' : 'due';
}

const statusOfResult = ({ id, at, outcome, commit, summary, failure }: StepResult): StepStatus => ({
  ...{ id, at, state: outcome, commit },
  summary: failure?.title ?? (summary || undefined),
});

/** Adds to each task that has steps where each of them stands, and what it waits for there. */
export function explainSteps(
  plan: Plan,
  view: View,
  tasks: TaskStatus[],
  { activityOf, isFinishing }: Circumstances,
): void {
  const machines = new Map<string, Seen<'steps'>>();
  for (const seen of view.steps.values()) {
    const { landing } = seen.context;
    for (const name of landing ? landingFollowedBy(seen.context) : [ownerOf(seen.name)]) machines.set(name, seen);
  }
  for (const [index, { id, steps: planned }] of plan.tasks.entries()) {
    const [status, own] = [tasks[index], view.tasks.get(id)];
    const steps = own?.context.policy ? own.context.policy.steps : planned;
    if (!status || !steps?.length) continue;
    const late = own && is(own, 'landed', 'reverting') ? lateStepsOf(own.context) : [];
    const names = own && late.length > 0 ? landingOf(own.context) : is(own, 'runsSteps') ? [id] : [];
    const seen = names.map((name) => machines.get(name)).find(Boolean);
    const current = seen && !seen.isDone && !is(seen, 'blocked') ? seen.context.due[0] : undefined;
    const results = [...(own?.context.steps ?? []), ...(seen?.context.results ?? [])];
    // An engine that ended just after the landing, or the delivery, has yet to tell the steps of it.
    const next = seen ? current : late[0];
    const isOwed = next && (next.at !== 'delivered' || own?.context.delivered) && (!seen || is(seen, 'atRest'));

    if (isFinishing && !(seen && is(seen, 'needsPerson', 'heldUp'))) continue;
    status.steps = steps.map(({ id: step, at }) => {
      if (isOwed && step === next.id) return { id: step, at, state: 'due' };
      if (seen && step === current?.id) {
        const [commit, summary] = [commitOfStep(seen.context) ?? undefined, seen.context.ran?.summary || undefined];
        return { id: step, at, state: stateOf(seen), commit, summary };
      }
      const result = results.findLast((each) => each.id === step);
      return result ? statusOfResult(result) : { id: step, at, state: 'pending' };
    });
    if (!seen || seen.isDone) continue;
    status.waiting = waitOfSteps(id, seen) ?? status.waiting;
    if (is(seen, 'blocked')) status.findings = [findingOfLateStep(seen.context) ?? []].flat();
    if (is(seen, 'runsJob'))
      status.activity = [`step ${current?.id}`, activityOf?.(keyOf(seen.context))].filter(Boolean).join(': ');
  }
}

/** The task has landed, and a step that follows has further to go. One that awaits the delivery does not count. */
export const hasOpenStep = ({ state, steps = [] }: TaskStatus) =>
  state === 'landed' &&
  steps.some((step) => isLate(step) && ['due', 'running', 'waiting', 'failed'].includes(step.state));
