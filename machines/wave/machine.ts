import { assign, setup } from 'xstate';
import { shownAs } from '../../plan/waves.js';
import { effects } from '../effects.js';
import { faultOf } from '../fault.js';
import { keyOf } from '../keys.js';
import { endedAs, error, narrow, output } from '../params.js';
import { present } from '../present.js';
import type { ReviewOutcome } from '../review/context.js';
import { blockingIn, reasonFromAbsence } from '../review/memory.js';
import type { Reason } from '../values.js';
import type { WaveContext, WavePolicy } from './context.js';
import { planFixes } from './fixes.js';

type WaveEvent =
  | { type: 'admit'; policy: WavePolicy }
  | { type: 'retry'; by: string }
  | { type: 'approve'; by: string }
  /** One of its tasks has landed. */
  | { type: 'grew' }
  /** A task was added or reverted, in this wave or an earlier one. */
  | { type: 'reopen' };

const newWave = (name: string): WaveContext => ({
  name,
  step: 0,
  policy: null,
  change: null,
  hasGrown: false,
  review: null,
  grantedAt: 0,
  fixes: [],
  lastFix: 0,
  waived: [],
  approvedBy: null,
  reason: null,
});

/** A wave whose latest record is lost is reviewed anew, under keys and ids that the lost records cannot have used. */
export function restartedWave(name: string, last: WaveContext | undefined, step: number): WaveContext {
  const { review, fixes, lastFix, grantedAt } = last ?? newWave(name);
  return { ...newWave(name), step, review, fixes, grantedAt, lastFix: Math.max(lastFix, step) };
}

function reasonFromFindings({ name, review, waived }: WaveContext): Reason {
  const open = blockingIn(review, waived);
  const wave = shownAs(name);
  return {
    kind: 'review-failed',
    message: `${wave} still has ${open.length === 1 ? 'a blocking finding' : `${open.length} blocking findings`} after review cycle ${review?.cycles}`,
    evidence: open.map(({ id, title }) => `${id}  ${title}`).join('\n'),
    remedy: `Go on fixing: ashore retry ${wave}    Or let it pass: ashore approve ${wave}`,
  };
}

const admit = { target: 'admitted', actions: 'admit' } as const;
const grew = { guard: 'isNews', actions: 'noteGrowth' } as const;
const judgeAgain = { guard: 'hasGrown', target: 'pending', actions: 'grantCycles' } as const;
const noteReview = { type: 'noteReview', params: output } as const;
const onError = { target: '#wave.blocked', actions: { type: 'blameError', params: error } } as const;

/** A wave's barrier. It is admitted when the wave's tasks have landed, and holds the next wave until it has passed. */
export const waveMachine = setup({
  types: {} as { context: WaveContext; input: { name: string }; events: WaveEvent },
  actors: effects('gather', 'review', 'attribute'),
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    hasReview: ({ context }) => present(context.policy).review !== null,
    hasChange: ({ context }) => context.change !== null,
    hasGrown: ({ context }) => context.hasGrown,
    isNews: ({ context }) => !context.hasGrown,
    /** True, for example, when a task was reverted and has landed again unchanged. */
    hasPassedThisPatch: ({ context: { review, change, waived } }) =>
      review !== null && review.patch === change?.assessment.patch && blockingIn(review, waived).length === 0,
    /** The wave was retried, and its work has not changed since the last cycle's findings. */
    hasUnansweredFindings: ({ context: { review, change, grantedAt, waived } }) =>
      blockingIn(review, waived).length > 0 &&
      review?.cycles === grantedAt &&
      review.patch === change?.assessment.patch &&
      review.commit === change.work.commit,
    hasCyclesLeft: ({ context }) => present(context.review).cycles - context.grantedAt < present(context.policy).cycles,
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    admit: assign(({ event }) => ({ policy: narrow(event, 'admit').policy, hasGrown: false })),
    noteGrowth: assign({ hasGrown: true }),
    grantCycles: assign({ grantedAt: ({ context }) => context.review?.cycles ?? 0 }),
    noteChange: assign((_, change: WaveContext['change']) => ({ change })),
    noteReview: assign((_, { memory }: ReviewOutcome) => ({ review: memory, approvedBy: null })),
    addFixes: assign(({ context }, changedBy: Record<string, string[]>) => {
      const added = planFixes(context, changedBy);
      return { fixes: [...context.fixes, ...added], lastFix: context.lastFix + added.length, change: null };
    }),
    blameFindings: assign({ reason: ({ context }) => reasonFromFindings(context) }),
    blameMissingVerdict: assign(({ context }, outcome: ReviewOutcome) => ({
      reason: reasonFromAbsence(outcome, shownAs(context.name)),
    })),
    blameError: assign(({ context }, cause: unknown) => ({
      reason: {
        kind: 'infrastructure' as const,
        message: faultOf(cause).message,
        remedy: `ashore retry ${shownAs(context.name)}`,
      },
    })),
    retry: assign(({ context: { reason, review, grantedAt } }) => ({
      reason: null,
      grantedAt: reason?.kind === 'review-failed' ? (review?.cycles ?? 0) : grantedAt,
    })),
    overrule: assign(({ context: { review, waived }, event }) => {
      const open = blockingIn(review, waived).map(({ id }) => id);
      return { reason: null, waived: [...waived, ...open], approvedBy: narrow(event, 'approve').by };
    }),
  },
}).createMachine({
  id: 'wave',
  context: ({ input }) => newWave(input.name),
  initial: 'pending',
  on: { grew },
  states: {
    pending: { tags: 'pending', on: { admit, grew: undefined } },
    admitted: { always: [{ guard: 'hasReview', target: 'gathering' }, { target: 'passed' }] },
    gathering: {
      tags: 'quiet',
      entry: 'nextStep',
      invoke: {
        id: 'gather',
        src: 'gather',
        input: ({ context }) => ({ key: keyOf(context) }),
        onDone: { target: 'gathered', actions: { type: 'noteChange', params: output } },
        onError,
      },
    },
    gathered: {
      always: [
        { guard: 'hasPassedThisPatch', target: 'passed' },
        { guard: 'hasUnansweredFindings', target: 'attributing' },
        { guard: 'hasChange', target: 'reviewing' },
        { target: 'passed' },
      ],
    },
    reviewing: {
      entry: 'nextStep',
      invoke: {
        id: 'review',
        src: 'review',
        input: ({ context }) => ({
          key: keyOf(context),
          ...present(context.change),
          memory: context.review,
          waived: context.waived,
          policy: present(context.policy?.review),
          infraRetries: present(context.policy).infraRetries,
        }),
        onDone: [
          { guard: endedAs('passed'), target: 'passed', actions: noteReview },
          { guard: endedAs('failed'), target: 'failed', actions: noteReview },
          { target: 'blocked', actions: [noteReview, { type: 'blameMissingVerdict', params: output }] },
        ],
      },
    },
    failed: {
      always: [
        { guard: 'hasCyclesLeft', target: 'attributing' },
        { target: 'blocked', actions: 'blameFindings' },
      ],
    },
    attributing: {
      tags: 'quiet',
      entry: 'nextStep',
      invoke: {
        id: 'attribute',
        src: 'attribute',
        input: ({ context }) => ({
          key: keyOf(context),
          files: blockingIn(context.review, context.waived).flatMap(({ file }) => file ?? []),
        }),
        onDone: { target: 'fixing', actions: { type: 'addFixes', params: output } },
        onError,
      },
    },
    // Fixes are tasks of the wave like any other, so the wave is admitted again once they have landed.
    fixing: { tags: ['pending', 'fixing'], on: { admit, grew: undefined } },
    blocked: {
      tags: 'blocked',
      on: { retry: { target: 'pending', actions: 'retry' }, approve: { target: 'passed', actions: 'overrule' } },
    },
    passed: { tags: 'finished', always: judgeAgain, on: { reopen: 'reopened' } },
    // The wave holds the next one again. Its pass stands, unless a task lands in it meanwhile.
    reopened: { tags: ['pending', 'reopened'], always: judgeAgain, on: { admit: 'passed' } },
  },
});
