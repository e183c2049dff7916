import { assign, setup } from 'xstate';
import { effects, type OutputOf } from '../effects.js';
import { faultOf } from '../fault.js';
import { keyOf, ownerOf } from '../keys.js';
import type { LandingOutcome } from '../landing/context.js';
import { present } from '../present.js';
import type { Verdict } from '../verdict.js';
import type { DeliveryContext, DeliveryInput, Proposal, Survey, Surveyed } from './context.js';
import {
  brokenBase,
  closedPull,
  failedAbsorption,
  failedChecks,
  heldAtRemote,
  heldBy,
  mergedIntoParent,
  notInBaseYet,
  obstacleToMerging,
  tryAgain,
} from './obstacles.js';
import * as rounds from './rounds.js';

/** `outdated`: the task's commit has been taken off the integration branch. */
type DeliveryEvent = { type: 'turn' } | { type: 'outdated' };

export const newDelivery = (input: DeliveryInput): DeliveryContext => ({
  ...input,
  step: 0,
  survey: null,
  url: null,
  proposal: null,
  checked: null,
  published: null,
  hasAsked: false,
  arrival: null,
  obstacle: null,
});

/** A push whose answer was lost has still taken place. Any other commit at the head is somebody else's. */
function whoPushed({ checked, published, placing, whole }: DeliveryContext, { head, footing }: Survey) {
  const seen = footing && { footing };
  if (whole || head === null || head === published?.commit) return seen;
  return head === checked?.commit ? { footing: placing?.footing } : { ...seen, isShared: true };
}

function afterSurveying(context: DeliveryContext, result: Surveyed): Partial<DeliveryContext> {
  if (result.kind === 'obstructed') return heldAtRemote(result);
  const { survey } = result;
  const { pull, merge, baseName } = survey;
  const [url, number] = [pull?.url ?? context.url, pull?.number ?? context.number];
  const pulls = { url, number, stranded: survey.stranded ?? context.stranded, wasClosed: pull?.state === 'closed' };
  const seen = { survey, ...pulls, arrival: merge && { merge }, ...whoPushed(context, survey) };
  if (pull?.state !== 'merged' || merge) return seen;
  const isInParent = context.stackedOn !== undefined && pull.base === context.stackedOn;
  return { ...seen, ...(isInParent ? mergedIntoParent(pull) : tryAgain(context, notInBaseYet(pull.url, baseName))) };
}

function afterProposing(context: DeliveryContext, result: Proposal): Partial<DeliveryContext> {
  if (result.kind === 'contained') return { arrival: { merge: null } };
  const { pull, forge } = present(context.survey);
  if (pull?.state === 'closed') return heldBy(closedPull(pull.url, forge, ownerOf(context.name)));
  if (result.kind === 'obstructed') return { ...heldBy(result), trouble: rounds.ifAnswerable(context, result.trouble) };
  const { work, isLanded, placing } = result;
  // The run's pull request must also pass the checks that are only run at the end, which a follow-up has not.
  const answered = context.answer?.work?.by && !context.ofRun ? context.answer.work : undefined;
  const earlier = [context.checked, answered].find((each) => each?.tree === work.tree);
  const pass = isLanded && context.landed.list !== null ? { by: null } : earlier;
  return { proposal: work, placing, checked: pass ? { commit: work.commit, tree: work.tree, by: pass.by } : null };
}

function afterChecking(context: DeliveryContext, verdict: Verdict): Partial<DeliveryContext> {
  if (verdict.kind !== 'passed')
    return { ...failedChecks(context, verdict), trouble: rounds.troubleIn(context, verdict) };
  const { commit, tree } = present(context.proposal);
  return { checked: { commit, tree, by: context.whole ? verdict.by : keyOf(context) } };
}

function afterPublishing(
  { checked, placing, answer }: DeliveryContext,
  result: OutputOf<'publish'>,
): Partial<DeliveryContext> {
  if (result.kind === 'obstructed') return heldAtRemote(result);
  if (result.kind === 'arrived') return { published: checked, arrival: { merge: null, checkout: result.checkout } };
  if (result.kind === 'moved') return {};
  const pushed = answer?.work ? { ...answer, work: null, pushed: checked?.commit } : answer;
  return {
    url: result.url,
    published: checked,
    pushedAt: result.at,
    hasPublished: true,
    footing: placing?.footing,
    stackedOn: placing?.stackedOn,
    answer: pushed,
  };
}

export const publicationOf = ({ branch, whole, checked, landed, survey, placing }: DeliveryContext) => ({
  branch,
  whole,
  replaces: placing?.replaces,
  checked: present(checked),
  commit: landed.commit,
  on: present(survey),
});

/** A pull request that is behind may have the right commit, and the wrong base. One try in a turn is enough for that. */
const isPublished = ({ survey, checked, published, answer, hasPublished }: DeliveryContext) =>
  survey?.pull?.state === 'open' &&
  survey.head === checked?.commit &&
  published?.commit === checked.commit &&
  (!survey.isBehind || hasPublished === true) &&
  !answer?.work;

/** From here on the pull request is its reviewers', or the forge merges it when its rules allow. */
const isInReview = ({ survey, published, whole, ofRun, hasAsked }: DeliveryContext) =>
  ofRun !== undefined ||
  (survey?.pull?.state === 'open' && published !== null && (!survey.isAuto || (whole !== undefined && hasAsked)));

const hasNewsToPush = ({ survey, answer }: DeliveryContext) =>
  survey?.pull?.state === 'open' && (survey.isBehind === true || Boolean(answer?.work));

export const deliverySetup = setup({
  types: {} as { context: DeliveryContext; input: DeliveryInput; events: DeliveryEvent },
  actors: {
    ...effects('survey', 'propose', 'check', 'publish', 'mergePull', 'land', 'awaitNews', 'withdraw'),
    ...effects('attend', 'reply', 'retire'),
  },
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    isObstructed: ({ context }) => context.obstacle !== null,
    hasArrived: ({ context }) => context.arrival !== null,
    isWhole: ({ context }) => context.whole !== undefined,
    /** The pull request ended after `finish` had looked at it, and so without this work. */
    isOvertaken: ({ context: { whole, published, survey } }) =>
      whole !== undefined && !published && (survey?.pull?.state ?? 'open') !== 'open',
    isOfRun: ({ context }) => context.ofRun !== undefined,
    isInReview: ({ context }) => isInReview(context),
    hasNewsToPush: ({ context }) => hasNewsToPush(context),
    hasRound: ({ context }) => context.round !== undefined,
    hasTrouble: ({ context }) => context.trouble !== undefined,
    mustProbeBase: ({ context }) => context.trouble !== undefined && context.survey?.answerer?.probesBase === true,
    hasFeedback: ({ context }) => rounds.hasFeedback(context),
    mustProbeParting: ({ context }) => rounds.mustProbeParting(context),
    /** People have taken the conflict on themselves, and the comments are still to be answered. */
    hasFeedbackBehindConflict: ({ context }) =>
      context.obstacle !== null && !context.answer && rounds.hasFeedback(context),
    owesReply: ({ context }) => context.answer?.work === null && context.survey?.pull?.state === 'open',
    owesCall: ({ context: { call, called, survey } }) =>
      call !== undefined && call.key !== called?.key && survey?.pull?.state === 'open',
    hasBranchToRetire: ({ context: { arrival, survey } }) => Boolean(arrival?.merge) || survey?.pull?.state === 'open',
    isWholePublished: ({ context: { whole, published } }) => whole !== undefined && published !== null,
    onlyOpens: ({ context: { whole } }, { kind }: OutputOf<'publish'>) =>
      kind === 'published' && whole?.isAuto === false,
    isUnchecked: ({ context }) => context.checked === null,
    isUnpublished: ({ context }) => !isPublished(context),
    isHindered: ({ context }) => obstacleToMerging(context) !== undefined,
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    startOver: assign(({ context }) => ({
      obstacle: null,
      hasAsked: false,
      hasPublished: false,
      ...rounds.withoutTrouble(context),
    })),
    beginRound: assign(({ context }) => rounds.afterBeginning(context)),
    noteProgress: assign(({ context }, result: OutputOf<'attend'>) =>
      result.kind === 'obstructed' ? heldAtRemote(result) : rounds.afterAttending(context, result),
    ),
    forgetHeld: assign({ held: undefined }),
    noteReply: assign({ answer: undefined }),
    noteCall: assign({
      called: ({ context }) => ({ key: present(context.call).key, after: context.survey?.feedback?.open ?? [] }),
    }),
    noteObstacle: assign((_, result: OutputOf<'reply' | 'retire'>) =>
      result.kind === 'obstructed' ? heldAtRemote(result) : {},
    ),
    noteProbe: assign(({ context }, verdict: Verdict) =>
      verdict.kind === 'passed' ? {} : { ...brokenBase(context, verdict), trouble: undefined },
    ),
    noteSurvey: assign(({ context }, result: Surveyed) => afterSurveying(context, result)),
    noteProposal: assign(({ context }, result: Proposal) => afterProposing(context, result)),
    noteVerdict: assign(({ context }, verdict: Verdict) => afterChecking(context, verdict)),
    notePublication: assign(({ context }, result: OutputOf<'publish'>) => afterPublishing(context, result)),
    noteHindrance: assign(({ context }) => obstacleToMerging(context) ?? {}),
    noteAnswer: assign((_, result: OutputOf<'mergePull'>) =>
      result.kind === 'obstructed' ? heldBy(result) : { hasAsked: true },
    ),
    noteAbsorption: assign(({ context }, outcome: LandingOutcome) =>
      outcome.kind === 'landed' ? {} : failedAbsorption(context, outcome),
    ),
    noteError: assign(({ context }, error: unknown) => {
      const { obstacle } = tryAgain(context, faultOf(error).message);
      return { survey: null, obstacle: context.whole ? { ...obstacle, outcome: 'failed' as const } : obstacle };
    }),
  },
});
