import { keyOf } from '../keys.js';
import { endedAs, output } from '../params.js';
import { present } from '../present.js';
import {
  answerFeedback,
  atRest,
  checkRequestOf,
  keyed,
  noteAnswer,
  notePublication,
  obstructed,
  onError,
  probing,
  toLook,
  toPropose,
  turn,
} from './parts.js';
import { roundOf } from './rounds.js';
import { deliverySetup, newDelivery, publicationOf } from './setup.js';

/**
 * Takes landed work to the base: one task through a pull request of its own, or for `finish` the whole integration
 * branch, through a pull request or by moving the local base. Other people act on the base too, so each turn begins with
 * a look, and so does each step after one that changed the remote. While a pull request is open, whatever is wrong with
 * it goes to its follow-up in rounds.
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
        { guard: 'hasRound', target: 'attending' },
        // Before any conflict can begin a round, whose reply would repeat one that was posted and never confirmed.
        { guard: 'owesReply', target: 'replying' },
        { guard: 'hasNewsToPush', target: 'building' },
        { guard: 'mustProbeParting', target: 'probingParting' },
        answerFeedback,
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
        input: toPropose,
        onDone: { target: 'built', actions: { type: 'noteProposal', params: output } },
        onError,
      },
    },
    built: {
      always: [
        { guard: 'hasTrouble', target: 'troubled' },
        { guard: 'hasFeedbackBehindConflict', target: 'attending', actions: 'beginRound' },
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
          request: checkRequestOf(context),
          infraRetries: context.infraRetries,
        }),
        onDone: { target: 'checked', actions: { type: 'noteVerdict', params: output } },
        onError,
      },
    },
    checked: {
      always: [
        { guard: 'hasTrouble', target: 'troubled' },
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
        input: ({ context }) => ({ ...keyed({ context }), ...publicationOf(context) }),
        onDone: [
          { guard: { type: 'onlyOpens', params: output }, target: 'open', actions: notePublication },
          { guard: endedAs('published'), target: 'looking', actions: notePublication },
          { guard: endedAs('arrived'), target: 'arrived', actions: notePublication },
          { guard: endedAs('moved'), target: 'outrun' },
          { target: 'waiting', actions: notePublication },
        ],
        onError,
      },
    },
    outrun: { always: [{ guard: 'isWhole', target: 'overtaken' }, { target: 'looking' }] },
    troubled: {
      always: [
        { guard: 'mustProbeBase', target: 'probing' },
        { target: 'attending', actions: 'beginRound' },
      ],
    },
    probing: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        ...probing(({ base }) => base),
        onDone: [
          { guard: endedAs('passed'), target: 'attending', actions: 'beginRound' },
          { target: 'waiting', actions: { type: 'noteProbe', params: output } },
        ],
      },
    },
    // People have pushed, and may have brought in a base that was broken then. Building takes the base as it is now.
    probingParting: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        ...probing(({ parting }) => present(parting)),
        onDone: [{ guard: endedAs('passed'), target: 'attending', actions: 'beginRound' }, { target: 'building' }],
      },
    },
    attending: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'attend',
        src: 'attend',
        input: ({ context }) => ({ ...keyed({ context }), ...roundOf(context) }),
        onDone: { target: 'attended', actions: { type: 'noteProgress', params: output } },
        onError,
      },
    },
    attended: {
      always: [
        { guard: 'isObstructed', target: 'waiting' },
        { guard: 'owesCall', target: 'calling' },
        { guard: 'hasRound', target: 'answering' },
        { target: 'looking' },
      ],
    },
    calling: {
      tags: 'busy',
      entry: 'nextStep',
      invoke: {
        id: 'reply',
        src: 'reply',
        input: ({ context }) => ({ ...keyed({ context }), call: present(context.call) }),
        onDone: [{ guard: endedAs('posted'), target: 'answering', actions: 'noteCall' }, obstructed],
        onError,
      },
    },
    replying: {
      tags: 'busy',
      entry: 'nextStep',
      invoke: {
        id: 'reply',
        src: 'reply',
        input: ({ context }) => ({ ...keyed({ context }), answer: present(context.answer) }),
        onDone: [{ guard: endedAs('posted'), target: 'looking', actions: 'noteReply' }, obstructed],
        onError,
      },
    },
    published: {
      always: [
        answerFeedback,
        { guard: 'isInReview', target: 'open' },
        { guard: 'isHindered', target: 'waiting', actions: 'noteHindrance' },
        { target: 'merging' },
      ],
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
    arrived: {
      always: [
        { guard: 'isWhole', target: 'delivered' },
        { guard: 'isOfRun', target: 'delivered' },
        { guard: 'hasBranchToRetire', target: 'retiring' },
        { target: 'absorbing' },
      ],
    },
    retiring: {
      tags: ['pastMerging', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'retire',
        src: 'retire',
        input: keyed,
        onDone: [{ guard: endedAs('retired'), target: 'absorbing' }, obstructed],
        onError,
      },
    },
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
    open: { ...atRest, tags: 'open', entry: 'forgetHeld' },
    // The follow-up is at work, or waits for a person. The pull request is watched meanwhile.
    answering: { ...atRest, tags: ['open', 'answering', 'quiet'] },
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
