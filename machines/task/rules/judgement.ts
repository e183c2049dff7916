import { cannotPass } from '../../fault.js';
import { type Finding, isAboutExecutor, isFailedCheck, isQuestion } from '../../finding.js';
import { sources } from '../../finding-sources.js';
import { present } from '../../present.js';
import { blockingIn } from '../../review/memory.js';
import type { Halt, Reason } from '../../values.js';
import type { TaskContext, Update } from '../context.js';
import { hasRungLeft, isByHand } from './agent.js';
import { afterGates } from './gate-results.js';
import { isAgent } from './progress.js';
import { answerableAgent } from './questions.js';

// When a task gets another attempt, and the reason that it gives when it does not.

const mostFreeRuns = 3;
const mostRepeats = 3;

export const isEmpty = ({ work, nested, policy }: TaskContext) =>
  present(work).tree === present(work).baseTree && nested.length === 0 && !present(policy).allowEmpty;

/** The gates found fault, and the attempt that was to answer them left the work as it was. */
export const changedNothing = (context: TaskContext) =>
  !context.isUnjudged && context.findings.some((finding) => !isAboutExecutor(finding));

const onlyChecksFailed = ({ findings }: TaskContext) =>
  findings.some(isFailedCheck) && findings.every((finding) => isFailedCheck(finding) || isAboutExecutor(finding));

/** To change nothing is the right answer to a check that failed by chance. */
export const mayBeFlaky = (context: TaskContext) => changedNothing(context) && onlyChecksFailed(context);

export const failedAgain = ({ findings, doubted }: TaskContext) => findings.some(({ id }) => doubted.includes(id));

/** A `generated` file may be out of date, and its command costs less than an attempt. */
export const mayRemake = (context: TaskContext) =>
  context.policy?.generates === true && !context.isRemade && onlyChecksFailed(context);

export const goesInCircles = ({ rounds }: TaskContext) =>
  rounds.filter((each) => each === rounds.at(-1)).length >= mostRepeats;

const hasAttempts = (context: TaskContext) =>
  context.attempts - context.grantedAt < present(context.policy).attempts && !context.rechecking;

/** Before a task is blocked for making no progress, it goes to a stronger agent. */
export const mayClimb = (context: TaskContext) => hasRungLeft(context) && hasAttempts(context);

export function mayRepair(context: TaskContext): boolean {
  if (context.rechecking) return false;
  // A command runs again as often as it takes. That ends, because each conflict means that another task landed.
  if (context.isFree) return !isAgent(context) || context.freeRuns < mostFreeRuns;
  return hasAttempts(context) && !goesInCircles(context);
}

/** An agent is asked for its reason once, even if it has no attempt left. */
export function afterAsking(context: TaskContext, findings: Finding[]): Update {
  const update = afterGates(context, findings);
  if (answerableAgent(context) === null || !findings.every(isQuestion)) return update;
  const isFree = context.plea === undefined && !hasAttempts(context) && context.freeRuns < mostFreeRuns;
  return { ...update, plea: null, isFree };
}

/** A person may take days over a conflict, and so gets no turn. */
export const repairsInTurn = (context: TaskContext) =>
  context.turn !== null && mayRepair(context) && !isByHand(context);

const retry = (context: TaskContext) => `ashore ${isByHand(context) ? 'claim' : 'retry'} ${context.name}`;

export function reasonFromFindings(context: TaskContext, ending?: string): Reason {
  const [first, ...rest] = context.findings;
  const { source, title, evidence } = present(first);
  const more = rest.length > 0 ? ` (and ${rest.length} more)` : '';
  const early =
    ending ?? (goesInCircles(context) && !context.isFree ? 'The same findings came back a third time' : undefined);
  const isTooLarge = !isByHand(context) && !context.round && !context.findings.every(isQuestion);
  const advice = early && isAgent(context) ? `. ${early}${isTooLarge ? '; consider splitting the task' : ''}` : '';
  const isSpent = context.isFree && !ending && !context.rechecking;
  const spent = isSpent ? `. It was given ${mostFreeRuns} tries to settle its conflicts` : '';
  return { kind: sources[source].reason, message: title + more + advice + spent, evidence, remedy: retry(context) };
}

export function reasonFromExecutor(context: TaskContext): Reason {
  const { outcome } = present(context.execution);
  const message = `the executor gave up: ${outcome.kind === 'gaveUp' ? outcome.why : ''}`;
  return { kind: 'gave-up', message, remedy: `ashore retry ${context.name} --note "<what it needs to know>"` };
}

export const reasonFromFaults = (context: TaskContext, message = present(context.backoff).message): Reason => ({
  kind: 'infrastructure',
  message: `a fault that ${cannotPass(message) ? 'cannot' : 'did not'} pass: ${message}`,
  remedy: retry(context),
});

export function reasonFromHalt(context: TaskContext, { kind, by, why }: Halt): Reason {
  if (kind === 'inputs-changed') return { kind, message: why, remedy: retry(context) };
  if (kind === 'damaged') return { kind, message: why, remedy: 'ashore reconcile' };
  return { kind: 'cancelled', message: `cancelled by ${by}${why ? `: ${why}` : ''}`, remedy: retry(context) };
}

/** A review and an approval hold for as long as the patch is the same, on whichever base. */
export const needsReview = ({ policy, review, assessment, waived }: TaskContext) =>
  Boolean(policy?.review) && (review?.patch !== assessment?.patch || blockingIn(review, waived).length > 0);

export const needsApproval = ({ policy, approved, assessment }: TaskContext) =>
  policy?.approve === true && approved !== assessment?.patch;
