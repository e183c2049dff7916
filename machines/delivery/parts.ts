import { keyOf } from '../keys.js';
import { error, output } from '../params.js';
import { present } from '../present.js';
import type { Work } from '../values.js';
import type { DeliveryContext, Survey } from './context.js';

// The inputs and transitions that several states of a delivery share.

type Of = { context: DeliveryContext };

export function keyed({ context }: Of) {
  const { branch, whole, ofRun, number, stranded } = context;
  return { key: keyOf(context), branch, whole, ofRun, number, after: stranded?.number, repo: ofRun?.repo };
}

export function toLook({ context }: Of) {
  const { pushedAt, footing, stackedOn, wasClosed, answered } = context;
  return { ...keyed({ context }), pushedAt, footing, stackedOn, wasClosed, answered };
}

export function toPropose({ context }: Of) {
  const { landed, survey, answer, footing, stackedOn, isShared, stranded, checked, published } = context;
  const own = { answer: answer?.work ?? undefined, footing, stackedOn, isShared, lastHead: stranded?.commit };
  const unconfirmed = published ? undefined : checked?.commit;
  return { ...keyed({ context }), commit: landed.commit, on: present(survey), ...own, unconfirmed };
}

export function checkRequestOf({ whole, ofRun, proposal, landed }: DeliveryContext) {
  const [work, all] = [present(proposal), whole ?? ofRun];
  return all
    ? ({ of: 'merge', work, repo: all.repo, tip: landed.commit } as const)
    : { of: 'task' as const, work, ahead: [] };
}

export const onError = { target: 'waiting', actions: { type: 'noteError', params: error } } as const;
export const notePublication = { type: 'notePublication', params: output } as const;
export const noteAnswer = { type: 'noteAnswer', params: output } as const;

export const obstructed = { target: 'waiting', actions: { type: 'noteObstacle', params: output } } as const;
export const answerFeedback = { guard: 'hasFeedback', target: 'attending', actions: 'beginRound' } as const;

/** Runs the plan's checks on a commit of the base. */
export const probing = (commitOf: (survey: Survey) => Work) =>
  ({
    id: 'check',
    src: 'check',
    input: ({ context }: Of) => ({
      key: keyOf(context),
      request: { of: 'base' as const, work: commitOf(present(context.survey)), repo: context.ofRun?.repo },
      infraRetries: context.infraRetries,
    }),
    onError,
  }) as const;

export const turn = { target: 'looking', actions: 'startOver' } as const;

export const atRest = {
  on: { outdated: 'withdrawing', turn: { guard: 'isWhole', ...turn } },
  invoke: {
    id: 'awaitNews',
    src: 'awaitNews',
    input: ({ context }: Of) => ({
      ...toLook({ context }),
      since: context.survey,
      isObstructed: context.obstacle !== null,
      isBrief: context.obstacle?.isBrief ?? false,
    }),
    onDone: 'queued',
  },
} as const;
