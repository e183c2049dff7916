import { present } from '../effects.js';
import { keyOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import type { DeliveryContext } from './context.js';
import { deliverySetup, newDelivery, publicationOf } from './setup.js';

type Of = { context: DeliveryContext };

const keyed = ({ context }: Of) => ({ key: keyOf(context), branch: context.branch, whole: context.whole });
const toLook = ({ context }: Of) => ({ ...keyed({ context }), pushedAt: context.pushedAt });
const onError = { target: 'waiting', actions: { type: 'noteError', params: error } } as const;
const notePublication = { type: 'notePublication', params: output } as const;
const noteAnswer = { type: 'noteAnswer', params: output } as const;

const turn = { target: 'looking', actions: 'startOver' } as const;

const atRest = {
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

/**
 * Takes landed work to the base: one task through a pull request of its own, or for `finish` the whole integration
 * branch, through a pull request or by moving the local base. Other people act on the base too, so each turn begins with
 * a look, and so does each step after one that changed the remote.
 */
export const deliveryMachine = deliverySetup.createMachine({
  id: 'delivery',
  context: ({ input }) => newDelivery(input),
  initial: 'queued',
  states: {
    queued: {
      tags: ['queued', 'quiet'],
      on: { turn, outdated: 'withdrawing' },
    },
    looking: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'survey',
        src: 'survey',
        input: toLook,
        onDone: { target: 'seen', actions: { type: 'noteSurvey', params: output } },
        onError,
      },
    },
    seen: {
      always: [
        { guard: 'isOvertaken', target: 'overtaken' },
        { guard: 'isObstructed', target: 'waiting' },
        { guard: 'hasArrived', target: 'arrived' },
        { guard: 'isInReview', target: 'open' },
        { guard: 'isWholePublished', target: 'published' },
        { target: 'building' },
      ],
    },
    building: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'propose',
        src: 'propose',
        input: ({ context }) => ({ ...keyed({ context }), commit: context.landed.commit, on: present(context.survey) }),
        onDone: { target: 'built', actions: { type: 'noteProposal', params: output } },
        onError,
      },
    },
    built: {
      always: [
        { guard: 'isObstructed', target: 'waiting' },
        { guard: 'hasArrived', target: 'arrived' },
        { guard: 'isWhole', target: 'proposed' },
        { guard: 'isUnchecked', target: 'checking' },
        { guard: 'isUnpublished', target: 'publishing' },
        { target: 'published' },
      ],
    },
    // `finish` merges in every repository before it checks any, and checks all before it changes any.
    proposed: { on: { turn: 'checking' } },
    ready: { on: { turn: 'publishing' } },
    checking: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'check',
        src: 'check',
        input: ({ context }) => ({
          key: keyOf(context),
          request: context.whole
            ? { of: 'merge', work: present(context.proposal), repo: context.whole.repo, tip: context.landed.commit }
            : { of: 'task', work: present(context.proposal), ahead: [] },
          infraRetries: context.infraRetries,
        }),
        onDone: { target: 'checked', actions: { type: 'noteVerdict', params: output } },
        onError,
      },
    },
    checked: {
      always: [
        { guard: 'isObstructed', target: 'waiting' },
        { guard: 'isWhole', target: 'ready' },
        { target: 'publishing' },
      ],
    },
    publishing: {
      tags: 'busy',
      entry: 'nextStep',
      invoke: {
        id: 'publish',
        src: 'publish',
        input: ({ context }) => ({ key: keyOf(context), ...publicationOf(context) }),
        onDone: [
          { guard: { type: 'onlyOpens', params: output }, target: 'open', actions: notePublication },
          { guard: endedAs('published'), target: 'looking', actions: notePublication },
          { guard: endedAs('arrived'), target: 'arrived', actions: notePublication },
          { guard: endedAs('moved'), target: 'overtaken' },
          { target: 'waiting', actions: notePublication },
        ],
        onError,
      },
    },
    published: {
      always: [{ guard: 'isHindered', target: 'waiting', actions: 'noteHindrance' }, { target: 'merging' }],
    },
    merging: {
      tags: 'busy',
      entry: 'nextStep',
      invoke: {
        id: 'mergePull',
        src: 'mergePull',
        input: ({ context }) => ({
          ...keyed({ context }),
          commit: present(context.checked).commit,
          base: present(context.survey).base.commit,
        }),
        onDone: [
          { guard: endedAs('moved'), target: 'looking' },
          { guard: endedAs('agreed'), target: 'looking', actions: noteAnswer },
          { target: 'waiting', actions: noteAnswer },
        ],
        onError,
      },
    },
    arrived: { always: [{ guard: 'isWhole', target: 'delivered' }, { target: 'absorbing' }] },
    // The base goes through the merge queue into the integration branch, so that dependents build on it.
    absorbing: {
      tags: ['pastMerging', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'land',
        src: 'land',
        input: ({ context }) => ({
          key: keyOf(context),
          work: present(context.survey).base,
          isBase: true,
          workspace: '',
          infraRetries: context.infraRetries,
        }),
        onDone: [
          { guard: endedAs('landed'), target: 'delivered' },
          { target: 'waiting', actions: { type: 'noteAbsorption', params: output } },
        ],
      },
    },
    open: { ...atRest, tags: 'open' },
    waiting: { ...atRest, tags: 'obstructed' },
    withdrawing: {
      tags: ['pastMerging', 'quiet'],
      entry: 'nextStep',
      invoke: { id: 'withdraw', src: 'withdraw', input: keyed, onDone: 'withdrawn' },
    },
    delivered: { tags: ['pastMerging', 'delivered'], type: 'final' },
    // Others have moved what `finish` built on, so it starts over.
    overtaken: { tags: 'overtaken', type: 'final' },
    withdrawn: { tags: ['pastMerging', 'withdrawn', 'quiet'], type: 'final' },
  },
});
