import { sources } from '../finding.js';
import type { Halt } from '../values.js';
import type { Policy, TaskContext } from './context.js';
import type { TaskEvent, Traces } from './events.js';
import { reasonFromFindings, reasonFromHalt } from './judgement.js';
import { newTask } from './progress.js';
import { reasonFromRevert } from './reverts.js';

// How a person's decision, or a change to the plan, changes a task's context.

type Update = Partial<TaskContext>;
type Retry = Extract<TaskEvent, { type: 'retry' }>;

/** Work done for another prompt or command is a start, but no longer the answer. */
export function afterAdmission(context: TaskContext, policy: Policy): Update {
  const isOtherJob = context.policy !== null && context.policy.job !== policy.job;
  if (!isOtherJob || context.resume === 'committing' || context.rechecking) return { policy };
  return { policy, resume: 'executing', isUnjudged: true };
}

/** All that its executor did is in a commit, so it can go on from there with no executor. */
const isCommitted = ({ work, resume }: TaskContext) => work !== null && resume !== 'committing';

export const mayRetry = (context: TaskContext, { recheck }: Retry) => !recheck || isCommitted(context);

export function afterRetry(context: TaskContext, { by, note, agent, recheck = false }: Omit<Retry, 'type'>): Update {
  const asked = recheck ? 'accepting' : note === undefined && agent === undefined ? context.resume : 'executing';
  return {
    // What an executor left uncommitted comes first, whatever was asked for.
    resume: context.resume === 'committing' ? 'committing' : asked,
    rechecking: recheck,
    asked: agent === undefined ? null : { agent, by: `${by}, by retry` },
    began: null,
    holdUp: null,
    grantedAt: context.attempts,
    notes: note === undefined ? context.notes : [...context.notes, { kind: 'note', text: note }],
    isFree: context.isFree && context.freeRuns === 0,
    freeRuns: 0,
    rounds: [],
    backoff: null,
    halt: null,
    reason: null,
  };
}

export const mayWaive = (context: TaskContext, id: string) =>
  isCommitted(context) && context.findings.some((finding) => finding.id === id && sources[finding.source].waivable);

export function afterWaiver(context: TaskContext, id: string, by: string): Update {
  const findings = context.findings.filter((finding) => finding.id !== id);
  const waived = { findings, waived: [...context.waived, id] };
  if (findings.length === 0) return { ...waived, ...afterRetry(context, { by, recheck: true }) };
  return { ...waived, reason: reasonFromFindings({ ...context, findings }) };
}

export function afterAnswer(context: TaskContext, text: string): Update {
  const outcome = context.execution?.outcome;
  const question = outcome?.kind === 'asked' ? outcome.question : undefined;
  return { notes: [...context.notes, { kind: 'answer', question, text }] };
}

const decideYourself = 'Nobody will answer. Decide for yourself, and record what you decided under "assumptions".';

/** An agent that goes on asking after this many such answers does get to wait for a person. */
export const mayAssume = ({ policy, notes }: TaskContext) =>
  policy?.assumes === true && notes.filter(({ text }) => text === decideYourself).length < 3;

export function afterAssuming(context: TaskContext): Update {
  const { notes = [] } = afterAnswer(context, decideYourself);
  return {
    notes,
    assumptions: [...context.assumptions, `It answered its own question: ${notes.at(-1)?.question?.slice(0, 400)}`],
  };
}

/** The context of a task whose latest record is lost: its last readable one, corrected by what can still be seen. */
export function damagedTask(name: string, last: TaskContext | undefined, traces: Traces, halt: Halt): TaskContext {
  const fresh = newTask(name);
  const { policy, attempts, notes, waived, assumptions } = last ?? fresh;
  return {
    ...fresh,
    policy,
    notes,
    waived,
    assumptions,
    halt,
    attempts: Math.max(attempts, Number(traces.isComplete)),
    // Far past any step that the lost records can have reached without leaving a trace, so no key is used twice.
    step: Math.max(traces.step, last?.step ?? 0) + 100,
    work: traces.work,
    isUnjudged: true,
    resume: traces.isComplete && !traces.reverted ? 'accepting' : 'executing',
    commit: traces.landed,
    // As `damaged` it would be retried by `reconcile`, and what a person took off the branch would land again.
    reason: traces.reverted ? reasonFromRevert(name, traces.reverted) : reasonFromHalt(fresh, halt),
  };
}
