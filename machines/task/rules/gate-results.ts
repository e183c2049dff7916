import type { OutputOf, Stopped } from '../../effects.js';
import { type Finding, findingOf, fingerprintOf, isAboutExecutor, isConflict } from '../../finding.js';
import { present } from '../../present.js';
import type { ReviewOutcome } from '../../review/context.js';
import { blockingIn } from '../../review/memory.js';
import type { Verdict } from '../../verdict.js';
import type { TaskContext, Update } from '../context.js';
import { isByHand } from './agent.js';
import { afterFault, isAgent, union } from './progress.js';
import { afterSteps } from './steps.js';

// How findings, and the results of the gates, change a task's context.

/** A round of findings, after which the task is repaired or blocked. */
export function afterFindings(context: TaskContext, findings: Finding[]): Update {
  const counted = findings.filter((finding) => !isConflict(finding));
  const summary = context.execution?.summary ?? '';
  const found = findings.slice(0, 5).map(({ title }) => title);
  // A command that writes markers would write them again, so for it only a conflict with another task is free.
  const isFree = findings.every((finding) => (isAgent(context) ? isConflict(finding) : finding.source === 'conflict'));
  return {
    findings,
    isFree,
    resume: 'executing',
    backoff: null,
    rounds: counted.length > 0 ? [...context.rounds, fingerprintOf(counted)].slice(-20) : context.rounds,
    tried: [
      ...context.tried,
      { attempt: context.attempts, commit: present(context.work).commit, summary, found },
    ].slice(-5),
  };
}

export const afterGates = (context: TaskContext, findings: Finding[]): Update => ({
  ...afterFindings(context, findings),
  isUnjudged: false,
});

/** What the gates found earlier stays open: a run that failed has answered none of it. */
export function afterFailedExecution(context: TaskContext): Update {
  const { outcome } = present(context.execution);
  if (outcome.kind !== 'failed') return {};
  const open = isAgent(context) ? context.findings.filter((finding) => !isAboutExecutor(finding)) : [];
  return afterFindings(context, [findingOf(outcome.source, present(context.work).commit, outcome.failure), ...open]);
}

function titleOfEmptiness(context: TaskContext): string {
  if (isByHand(context)) return 'it was submitted with no change';
  const isRecheckOfFailure = context.rechecking && context.execution?.outcome.kind !== 'finished';
  return isRecheckOfFailure ? 'its work changes nothing' : 'the executor reported success and changed nothing';
}

export const emptyFinding = (context: TaskContext) =>
  findingOf('empty', present(context.work).commit, {
    title: titleOfEmptiness(context),
    evidence: context.leftOut ? `Left out as debris: ${context.leftOut.join(', ')}` : context.execution?.summary,
  });

export function afterHooks(context: TaskContext, result: OutputOf<'runHooks'>): Update {
  if (result.kind === 'passed') return { work: result.work, message: result.message, hooked: result.work.commit };
  if (result.kind === 'fault') return afterFault(context, result.fault);
  if (result.kind === 'interrupted') return {};
  return afterGates(context, [findingOf('hook', present(context.work).commit, result.failure)]);
}

export function afterVerdict(context: TaskContext, verdict: Verdict): Update {
  if (verdict.kind === 'failed') return afterGates(context, verdict.findings);
  if (verdict.kind !== 'passed') return {};
  return { flaky: union(context.flaky, verdict.flaky), checkedBy: verdict.by, doubted: [] };
}

export function afterReview(context: TaskContext, { kind, memory }: ReviewOutcome): Update {
  return { review: memory, ...(kind === 'failed' && afterGates(context, blockingIn(memory))) };
}

/** Applies the result of a landing, or of whichever gate was stopped. */
export function afterOutcome(context: TaskContext, outcome: Stopped): Update {
  switch (outcome?.kind) {
    case 'reviewed':
      return { review: outcome.memory };
    case 'stepped':
      return afterSteps(context, outcome.results);
    case 'landed':
      return { commit: outcome.commit, checkedBy: outcome.by, flaky: union(context.flaky, outcome.flaky) };
    case 'failed':
      // The candidate had other changes beneath it, which may have outdated a `generated` file again.
      return { ...afterGates(context, outcome.findings), isRemade: false };
    case 'conflicted':
      return { ...afterGates(context, outcome.findings), turn: outcome.turn ?? context.turn };
    case 'stopped':
      return { turn: outcome.turn ?? context.turn };
    case 'fault':
      return afterFault(context, outcome.fault);
    default:
      return {};
  }
}
