import type { Clearance } from '../../clearance.js';
import type { Captured, Rebased } from '../../effects.js';
import { type Assignment, type Execution, ranItsCourse } from '../../execution.js';
import { backOff, type Fault } from '../../fault.js';
import { present } from '../../present.js';
import type { TaskContext, Update } from '../context.js';
import { isByHand, nextAgent } from './agent.js';
import { pleaIn } from './questions.js';
import { outlinesIn } from './steps.js';

// How each result up to the executor's commit changes a task's context. The chart decides where the task goes next.

/** True for an agent or a person, whose attempts build on one another. A command starts afresh each time. */
export const isAgent = (context: TaskContext) => context.policy?.kind !== 'run' || isByHand(context);

export const continuesMachine = ({ policy, continuing }: TaskContext) => continuing && policy?.keepsState === true;

/** The executor was cut short, and goes on from the very commit that it left. */
export const isContinuing = (context: TaskContext) =>
  context.continuing &&
  context.work !== null &&
  context.claim === null &&
  (isAgent(context) || continuesMachine(context));

export const isRepair = (context: TaskContext) => isAgent(context) && context.findings.length > 0;

export const assignmentOf = (context: TaskContext): Assignment => ({
  task: context.name,
  role: isRepair(context) ? 'remediate' : 'implement',
  attempt: Math.max(1, context.attempts + Number(!context.isFree)),
  agent: isAgent(context) ? present(context.agent).agent : null,
  conversation: context.conversation,
  workspace: present(context.holds.workspace),
  start: present(context.start),
  continuing: context.continuing,
  findings: context.findings,
  notes: context.notes,
  tried: context.tried,
  ...(context.leftOut && { leftOut: context.leftOut }),
  ...(context.steps && { outlines: outlinesIn(context) }),
});

export const union = <Item>(a: Item[], b: Item[]) => [...new Set([...a, ...b])];

export function afterBasing(context: TaskContext, { work, conflicts, stale }: Rebased): Update {
  if (!isAgent(context)) return { start: work, stale: [] };
  const kept = context.findings.filter(({ id }) => !conflicts.some((each) => each.id === id));
  const files = conflicts.flatMap(({ file }) => file ?? []);
  const conflict = files.length > 0 && { marked: work.commit, own: present(context.work).commit, files };
  return {
    ...(conflict && { conflicts: [...(context.conflicts ?? []), conflict].slice(-5) }),
    start: work,
    work: context.work && work,
    findings: [...kept, ...conflicts],
    stale: union(context.stale, stale),
  };
}

export const choiceOf = (context: TaskContext) => present(nextAgent(context, present(context.policy)));

export function afterClearing(context: TaskContext, clearance: Clearance): Update {
  if (clearance.kind === 'wait') return { holdUp: clearance.holdUp };
  const { pin, agent } = present(context.policy);
  const usedPin = pin && choiceOf(context).by === pin.by ? pin.id : null;
  return { agent: clearance.choice, usedPin, began: context.began ?? agent, holdUp: null };
}

export function afterExecuting(context: TaskContext, ended: Execution): Update {
  // An agent that finished just as it was steered must run again, to hear the message.
  const isOvertaken = context.halt?.kind === 'steer' && ranItsCourse(ended);
  const execution: Execution = isOvertaken ? { ...ended, outcome: { kind: 'interrupted' } } : ended;
  const isSpent = ranItsCourse(execution);
  return {
    execution,
    resume: 'committing',
    holds: { ...context.holds, seat: false, locks: [] },
    halt: context.halt?.kind === 'steer' ? null : context.halt,
    conversation: execution.conversation,
    spentPin: isSpent && !context.isFree ? (context.usedPin ?? context.spentPin) : context.spentPin,
    rungAttempts: context.rungAttempts + Number(isSpent && !context.isFree),
    assumptions: union(isAgent(context) ? context.assumptions : [], execution.assumptions).slice(-50),
    attempts: context.attempts + Number(isSpent && !context.isFree),
    freeRuns: context.freeRuns + Number(isSpent && context.isFree),
  };
}

/** A repair speaks for the whole change, unless all that it did was give a reason. */
function accountAfter({ account, execution }: TaskContext, isOnlyPlea: boolean): TaskContext['account'] {
  const { subject = account?.subject, summary = account?.summary } = execution?.account ?? {};
  return subject || summary ? { subject, summary: (isOnlyPlea && account?.summary) || summary } : undefined;
}

export function afterCommitting(context: TaskContext, { work, nested, leftOut }: Captured): Update {
  const execution = present(context.execution);
  const changed = work.tree !== present(context.start).tree || nested.join() !== context.nested.join();
  const { plea = context.plea, isNews = false } = pleaIn(context) ?? {};
  const account = accountAfter(context, isNews && !changed);
  const isReworded =
    context.findings.some(({ source }) => source === 'hook') &&
    JSON.stringify(account) !== JSON.stringify(context.account);
  // A file that one side deleted has no markers, so leaving it as it is settles its conflict.
  const keepsFile = context.findings.some(
    ({ source, evidence }) => source === 'conflict' && /\(\w+\/delete\)/.test(evidence),
  );
  const isUnjudged = context.isUnjudged || changed || isNews || isReworded || keepsFile || !isAgent(context);
  const isMachineCutShort = context.policy?.keepsState === true && execution.outcome.kind === 'interrupted';
  const isComplete = execution.outcome.kind === 'finished' && isUnjudged;
  return {
    work,
    nested,
    plea,
    account,
    leftOut: leftOut?.length ? union(context.leftOut ?? [], leftOut).slice(-20) : context.leftOut,
    loan: context.loan && { ...context.loan, holds: work },
    isUnjudged,
    doubted: [],
    isRemade: context.isRemade && !changed,
    resume: isComplete ? 'accepting' : 'executing',
    // A person's next turn starts from the tip, however the last one ended.
    continuing: isAgent(context) ? !isByHand(context) && !ranItsCourse(execution) : isMachineCutShort,
    backoff: ranItsCourse(execution) ? null : context.backoff,
  };
}

export const afterFault = (context: TaskContext, fault: Fault): Update => ({
  backoff: backOff(context.backoff, fault),
});

/**
 * The worktree was deleted before its content was committed. The executor is not to blame, so the attempt is given
 * back.
 */
export function afterLosingWork(context: TaskContext, fault: Fault): Update {
  const wasSpent = ranItsCourse(present(context.execution));
  return {
    ...afterFault(context, fault),
    loan: null,
    resume: 'executing',
    attempts: context.attempts - Number(wasSpent && !context.isFree),
    freeRuns: context.freeRuns - Number(wasSpent && context.isFree),
  };
}
