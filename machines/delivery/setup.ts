import { assign, setup } from 'xstate';
import { effects, type OutputOf, present } from '../effects.js';
import { faultOf } from '../fault.js';
import { keyOf, ownerOf } from '../keys.js';
import type { LandingOutcome } from '../landing/context.js';
import type { Verdict } from '../verdict.js';
import type { DeliveryContext, DeliveryInput, Proposal, Surveyed } from './context.js';
import {
  closedPull,
  failedAbsorption,
  failedChecks,
  heldBy,
  notInBaseYet,
  obstacleToMerging,
  tryAgain,
} from './obstacles.js';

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

function afterSurveying(context: DeliveryContext, result: Surveyed): Partial<DeliveryContext> {
  if (result.kind === 'obstructed') return { survey: null, ...heldBy(result) };
  const { survey } = result;
  const { pull, merge, baseName } = survey;
  const seen = { survey, url: pull?.url ?? context.url, arrival: merge && { merge } };
  return pull?.state !== 'merged' || merge ? seen : { ...seen, ...tryAgain(context, notInBaseYet(pull.url, baseName)) };
}

function afterProposing(context: DeliveryContext, result: Proposal): Partial<DeliveryContext> {
  if (result.kind === 'contained') return { arrival: { merge: null } };
  const { pull } = present(context.survey);
  if (pull?.state === 'closed') return heldBy(closedPull(pull.url, ownerOf(context.name)));
  if (result.kind === 'obstructed') return heldBy(result);
  const { work, isLanded } = result;
  const earlier = context.checked?.tree === work.tree ? context.checked : undefined;
  const pass = isLanded && context.landed.list !== null ? { by: null } : earlier;
  return { proposal: work, checked: pass ? { commit: work.commit, tree: work.tree, by: pass.by } : null };
}

function afterChecking(context: DeliveryContext, verdict: Verdict): Partial<DeliveryContext> {
  if (verdict.kind !== 'passed') return failedChecks(context, verdict);
  const { commit, tree } = present(context.proposal);
  return { checked: { commit, tree, by: context.whole ? verdict.by : keyOf(context) } };
}

function afterPublishing({ checked }: DeliveryContext, result: OutputOf<'publish'>): Partial<DeliveryContext> {
  if (result.kind === 'obstructed') return { survey: null, ...heldBy(result) };
  if (result.kind === 'arrived') return { published: checked, arrival: { merge: null, checkout: result.checkout } };
  return result.kind === 'published' ? { url: result.url, published: checked, pushedAt: result.at } : {};
}

export const publicationOf = ({ branch, whole, checked, landed, survey }: DeliveryContext) => ({
  branch,
  whole,
  checked: present(checked),
  commit: landed.commit,
  on: present(survey),
});

const isPublished = ({ survey, checked, published }: DeliveryContext) =>
  survey?.pull?.state === 'open' && survey.head === checked?.commit && published?.commit === checked.commit;

export const deliverySetup = setup({
  types: {} as { context: DeliveryContext; input: DeliveryInput; events: DeliveryEvent },
  actors: effects('survey', 'propose', 'check', 'publish', 'mergePull', 'land', 'awaitNews', 'withdraw'),
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    isObstructed: ({ context }) => context.obstacle !== null,
    hasArrived: ({ context }) => context.arrival !== null,
    isWhole: ({ context }) => context.whole !== undefined,
    /** The pull request ended after `finish` had looked at it, and so without this work. */
    isOvertaken: ({ context: { whole, published, survey } }) =>
      whole !== undefined && !published && (survey?.pull?.state ?? 'open') !== 'open',
    /** From here on the pull request is its reviewers', or the forge merges it when its rules allow. */
    isInReview: ({ context: { survey, published, whole, hasAsked } }) =>
      survey?.pull?.state === 'open' && published !== null && (!survey.isAuto || (whole !== undefined && hasAsked)),
    isWholePublished: ({ context: { whole, published } }) => whole !== undefined && published !== null,
    onlyOpens: ({ context: { whole } }, { kind }: OutputOf<'publish'>) =>
      kind === 'published' && whole?.isAuto === false,
    isUnchecked: ({ context }) => context.checked === null,
    isUnpublished: ({ context }) => !isPublished(context),
    isHindered: ({ context }) => obstacleToMerging(context) !== undefined,
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    startOver: assign({ obstacle: null, hasAsked: false }),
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
