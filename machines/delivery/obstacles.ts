import { listed } from '../../plan/warnings.js';
import { ownerOf } from '../keys.js';
import type { LandingOutcome } from '../landing/context.js';
import { present } from '../present.js';
import type { Verdict } from '../verdict.js';
import type { DeliveryContext, Obstacle, PullRequest } from './context.js';

// What a delivery says when it cannot go on. A task's is tried again by `run`, and the whole branch's by `finish`.

export const repairBySync = 'Take the base, and have that repaired: ashore sync';
const repairAndRun = `${repairBySync}    Then: ashore run`;

/** `isBrief`: the forge itself is at work, and no person need act. */
export const heldBy = ({ message, remedy, outcome, conflicts, evidence, outage }: Obstacle, isBrief = false) => ({
  obstacle: { message, remedy, isBrief, ...(outcome && { outcome, conflicts, evidence }), ...(outage && { outage }) },
});

/** Drops the last look too, so that the next one that succeeds counts as news. */
export const heldAtRemote = (obstacle: Obstacle) => ({ survey: null, ...heldBy(obstacle) });

export const tryAgain = ({ whole }: DeliveryContext, message: string) =>
  heldBy({ message, remedy: whole ? 'ashore finish' : 'ashore run' });

export function closedPull(url: string, forge = 'GitHub', task?: string): Obstacle {
  const otherwise = task
    ? `Then: ashore run    Or take the task back: ashore revert ${task} --cascade`
    : 'Or merge here: ashore finish';
  return {
    message: `${url} was closed without being merged`,
    remedy: `Reopen it: ${forge === 'GitHub' ? 'gh pr reopen ' : ''}${url}    ${otherwise}`,
  };
}

export const notInBaseYet = (url: string, baseName: string) =>
  `${url} is merged, but its merge commit is not in ${baseName} yet`;

export const mergedIntoParent = ({ url, base }: PullRequest) =>
  heldBy({
    message: `${url} was merged into ${base}, and reaches the base with that`,
    remedy: `Merge the pull request of ${base}. Then: ashore run`,
  });

export function failedChecks(context: DeliveryContext, verdict: Exclude<Verdict, { kind: 'passed' }>) {
  const { baseName } = present(context.survey);
  const [finding] = verdict.kind === 'failed' ? verdict.findings : [];
  if (!context.whole) {
    const where = `with its change alone on ${baseName}`;
    if (!finding) return tryAgain(context, `its checks could not run ${where}`);
    return heldBy({
      message: `${finding.title} ${where}, so that is not pushed`,
      remedy: `See it: ashore logs ${ownerOf(context.name)}    Merge the pull request that it relies on, or repair the base. Then: ashore run`,
    });
  }
  const why = verdict.kind === 'gaveOut' ? verdict.message : 'they were stopped';
  if (!finding)
    return heldBy({
      outcome: 'failed',
      message: `the checks could not run: ${why}`,
      remedy: 'Give this command again.',
    });
  return heldBy({
    outcome: 'failed',
    message: `${finding.title} on the work merged with ${baseName} (commit ${context.proposal?.commit.slice(0, 10)})`,
    evidence: finding.evidence,
    remedy: repairBySync,
  });
}

export function brokenBase(context: DeliveryContext, verdict: Exclude<Verdict, { kind: 'passed' }>) {
  const { baseName } = present(context.survey);
  const [finding] = verdict.kind === 'failed' ? verdict.findings : [];
  if (!finding) return tryAgain(context, `the checks could not run on ${baseName}`);
  return heldBy({
    message: `${finding.title} on ${baseName} alone, so no agent is asked to bring the pull request up to date`,
    remedy: `Repair ${baseName}. Then: ashore run`,
  });
}

export function failedAbsorption(context: DeliveryContext, outcome: Exclude<LandingOutcome, { kind: 'landed' }>) {
  const { baseName } = present(context.survey);
  const lead = `it is in ${baseName}, which cannot be brought into the integration branch`;
  switch (outcome.kind) {
    case 'conflicted':
      return heldBy({
        message: `${lead}: ${outcome.findings[0]?.title}`,
        remedy: repairAndRun,
      });
    case 'failed':
      return heldBy({
        message: `${lead}: ${outcome.findings[0]?.title} on the two together`,
        remedy: repairAndRun,
      });
    case 'fault':
      return tryAgain(context, `${lead}: ${outcome.fault.message}`);
    default:
      return tryAgain(context, `${lead}: ${outcome.kind === 'gaveOut' ? outcome.message : 'it was stopped'}`);
  }
}

/** Why the forge should not be asked to merge what is published, if there is a reason. */
export function obstacleToMerging({ survey, checked, hasAsked, whole, url }: DeliveryContext) {
  const { pull, feedback, forge = 'GitHub' } = present(survey);
  const command = whole ? 'ashore finish --pr --auto-merge' : 'ashore run';
  if (hasAsked)
    return heldBy({ message: `${forge} has agreed to merge ${url}, and has not yet`, remedy: command }, true);
  if (pull?.state === 'closed') return heldBy(closedPull(pull.url, forge));
  if (feedback?.objectors.length)
    return heldBy({
      message: `${listed(feedback.objectors)} requested changes on ${url}, and must approve it`,
      remedy: `Have it approved, or merge it yourself. Then: ${command}`,
    });
  // For a moment after a push, a forge still shows the old head with the old head's checks.
  const isShown = pull?.head === present(checked).commit;
  // GitHub waits by itself only for what its rules require. With no rule in the way it would merge at once.
  const isLeftToRules = whole && pull?.readiness === 'BLOCKED';
  if (!isShown || (pull.checks === 'pending' && !isLeftToRules)) {
    const late = pull?.awaited ? `, and has yet to start ${listed(pull.awaited)}` : '';
    return heldBy({ message: `${forge} is still checking ${url}${late}`, remedy: command }, true);
  }
  if (pull.checks !== 'failed') return undefined;
  return heldBy({
    message: `a check on ${forge} has failed for ${url}`,
    remedy: `See it: ${forge === 'GitHub' ? 'gh pr checks ' : ''}${url}    Push a repair to its branch, or merge it yourself. Then: ${command}`,
  });
}
