import { backOff } from '../fault.js';
import { present } from '../present.js';
import { type Failure, nothingHeld } from '../values.js';
import type { StepResult, StepRun, StepsContext, StepsOutcome, StepsRequest } from './context.js';
import { commitOfStep } from './standing.js';

type Update = Partial<StepsContext>;

const notBegun = { agent: null, backoff: null, hasBegun: false, isResumed: false, ran: null, signal: null };

export const newSteps = (input: StepsRequest & { name: string }): StepsContext => ({
  ...input,
  ...notBegun,
  step: 0,
  holds: nothingHeld,
  holdUp: null,
  results: [],
  obstacle: null,
  halt: null,
});

export const currentStep = ({ due }: StepsContext) => present(due[0]);

export function afterRunning(context: StepsContext, { outcome }: StepRun): Update {
  switch (outcome.kind) {
    case 'finished':
      return { ran: { summary: outcome.summary }, backoff: null };
    case 'failed':
      return { ran: { summary: outcome.summary, failure: outcome.failure }, backoff: null };
    case 'silent':
      return { obstacle: outcome.message };
    case 'fault':
      return { backoff: backOff(context.backoff, outcome.fault) };
    default:
      return { isResumed: true };
  }
}

/** A job that failed fails its step, whatever the signal says. */
export function failureOf(context: StepsContext): Failure | undefined {
  const { ran, signal, obstacle } = context;
  const name = `the step "${currentStep(context).id}"`;
  if (obstacle !== null) return { title: `${name} could not be run: ${obstacle}`, evidence: '' };
  if (ran?.failure || signal?.verdict !== 'fail') return ran?.failure;
  const gist = signal.text ? `: ${signal.text.split('\n', 1)[0]?.slice(0, 200)}` : '';
  return { title: `${name} was signalled as failed by ${signal.by}${gist}`, evidence: signal.text ?? '' };
}

/** Notes what the present step came to, in place of its earlier result. Only a step that has passed is no longer due. */
export function afterConcluding(context: StepsContext, outcome: StepResult['outcome']): Update {
  const { id, at, job } = currentStep(context);
  const { work, ran, signal, due, results } = context;
  const result: StepResult = {
    ...{ id, at, job, outcome, commit: commitOfStep(context) ?? '', tree: work?.tree ?? '' },
    summary: ran?.summary ?? '',
    signal: signal ?? undefined,
    failure: outcome === 'failed' ? failureOf(context) : undefined,
  };
  return {
    ...notBegun,
    results: [...results.filter((each) => each.id !== id), result],
    due: outcome === 'passed' || outcome === 'waived' ? due.slice(1) : due,
  };
}

export function outcomeOf({ due, results, obstacle, halt }: StepsContext): StepsOutcome {
  if (halt) return { kind: 'stopped', results };
  if (obstacle !== null) return { kind: 'gaveOut', message: results.at(-1)?.failure?.title ?? obstacle, results };
  return { kind: due.length > 0 ? 'failed' : 'passed', results };
}
