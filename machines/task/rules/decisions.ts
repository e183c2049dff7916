import type { Note } from '../../execution.js';
import { sources } from '../../finding-sources.js';
import type { Policy, TaskContext, Update } from '../context.js';
import type { TaskEvent } from '../events.js';
import { reasonFromFindings } from './judgement.js';
import { findingsOfComments } from './objections.js';
import { afterRuling } from './questions.js';
import { withPolicy } from './tightening.js';

// How a person's decision, or a change to the plan, changes a task's context.

type Retry = Extract<TaskEvent, { type: 'retry' }>;

/** If the prompt or command has changed, the earlier work is kept as a start, but the executor must run again. */
export function afterAdmission(context: TaskContext, policy: Policy): Update {
  const isOtherJob = context.policy !== null && context.policy.job !== policy.job;
  if (!isOtherJob) return withPolicy(context, policy);
  // A ruling said whether the old prompt asked for something.
  const anew = { ...withPolicy(context, policy), rulings: undefined };
  return context.resume === 'committing' || context.rechecking
    ? anew
    : { ...anew, resume: 'executing', isUnjudged: true };
}

/** All of the executor's work is in a commit, so the task can go on from there with no executor. */
const isCommitted = ({ work, resume }: TaskContext) => work !== null && resume !== 'committing';

export const mayRetry = (context: TaskContext, { recheck }: Retry) => !recheck || isCommitted(context);

export function afterRetry(context: TaskContext, retry: Omit<Retry, 'type'>): Update {
  const { by, note, agent, comments, recheck = false } = retry;
  const asked = recheck ? 'accepting' : (note ?? agent ?? comments) === undefined ? context.resume : 'executing';
  const added = findingsOfComments(context, retry);
  return {
    findings: [...context.findings.filter(({ id }) => !added.some((each) => each.id === id)), ...added],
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

export function afterWaiver(context: TaskContext, { finding, by }: { finding: string; by: string }): Update {
  const findings = context.findings.filter(({ id }) => id !== finding);
  const waived = { findings, waived: [...context.waived, finding] };
  if (findings.length === 0) return { ...afterRetry(context, { by, recheck: true }), ...waived };
  return { ...waived, reason: reasonFromFindings({ ...context, findings }) };
}

/** The person has seen the whole commit, so their approval of its edits also serves for `approve: true`. */
export function afterRulingByHand(context: TaskContext, event: TaskEvent): Update {
  if (event.type === 'reject') return afterRuling(context, { isAllowed: false, by: event.by, why: event.note ?? '' });
  if (event.type !== 'approve') return {};
  const approved = context.policy?.approve ? context.assessment?.patch : undefined;
  return {
    ...afterRuling(context, { isAllowed: true, by: event.by, why: '' }),
    approved: approved ?? context.approved,
  };
}

type Said = { text: string; covers?: string[] };

const afterNote = ({ notes, round }: TaskContext, note: Note, covers: string[] = []): Update => ({
  notes: [...notes, note],
  round: round && { ...round, covers: [...round.covers, ...covers] },
});

export const afterSteer = (context: TaskContext, { text, covers }: Said) =>
  afterNote(context, { kind: 'steer', text }, covers);

export function afterAnswer(context: TaskContext, { text, covers }: Said): Update {
  const outcome = context.execution?.outcome;
  const question = outcome?.kind === 'asked' ? outcome.question : undefined;
  return afterNote(context, { kind: 'answer', question, text }, covers);
}

const decideYourself = 'Nobody will answer. Decide for yourself, and record what you decided under "assumptions".';

/** After three such answers, an agent that still asks does wait for a person. */
export const mayAssume = ({ policy, notes }: TaskContext) =>
  policy?.assumes === true && notes.filter(({ text }) => text === decideYourself).length < 3;

export function afterAssuming(context: TaskContext): Update {
  const { notes = [] } = afterAnswer(context, { text: decideYourself });
  return {
    notes,
    assumptions: [...context.assumptions, `It answered its own question: ${notes.at(-1)?.question?.slice(0, 400)}`],
  };
}
