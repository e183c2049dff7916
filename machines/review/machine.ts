import { assign, setup } from 'xstate';
import { effects, type Stopped } from '../effects.js';
import { stop } from '../invokes.js';
import { keyOf } from '../keys.js';
import { narrow, output } from '../params.js';
import { present } from '../present.js';
import type { Commission } from '../reading/context.js';
import type { Halt } from '../values.js';
import type { Opinion, ReviewContext, ReviewOutcome, ReviewRequest } from './context.js';
import { chooseLenses, panelOf, type Seat } from './lenses.js';
import { outcomeOf } from './memory.js';
import { afterCritic, afterPanel, afterSkeptic } from './tally.js';

type ReviewInput = ReviewRequest & { name: string };

function newReview(input: ReviewInput): ReviewContext {
  const { policy, assessment, memory } = input;
  const lenses = chooseLenses(policy, assessment);
  const unused = memory?.unused?.patch === assessment.patch ? memory.unused.opinions : [];
  const opinions = unused.filter((opinion) => panelOf({ policy, lenses }).some(({ seat }) => seat === opinion.seat));
  return { ...input, step: 0, lenses, opinions, findings: [], earlier: [], gaps: null, halt: null, outcome: null };
}

function readings(context: ReviewContext, role: Commission['role'], seats: Seat[]) {
  const { work, policy, memory, assumptions, checkedBy, infraRetries } = context;
  const findings = {
    review: memory?.open ?? [],
    critic: context.findings,
    skeptic: context.findings.filter(({ isBlocking }) => isBlocking),
  }[role];
  const commissions = seats.map(
    (seat): Commission => ({
      ...seat,
      role,
      work,
      assumptions,
      checkedBy,
      findings,
      threshold: policy.threshold,
      cycle: (memory?.cycles ?? 0) + 1,
      earlierCommit: memory?.commit ?? null,
      conversation: (policy.continue && memory?.conversations[seat.seat]) || null,
    }),
  );
  return { key: keyOf(context), commissions, infraRetries };
}

const emptySeats = (context: ReviewContext) =>
  panelOf(context).filter(({ seat }) => !context.opinions.some((opinion) => opinion.seat === seat));
const singleSeat = (seat: string, agent: string | null): Seat[] => [{ seat, agent: present(agent), lens: null }];

/** One review cycle on one commit, of a task or a whole wave. Each agent call is a `reading` machine. */
export const reviewMachine = setup({
  types: {} as {
    context: ReviewContext;
    input: ReviewInput;
    events: { type: 'halt'; halt: Halt };
    output: ReviewOutcome;
  },
  actors: effects('read', 'stop'),
  guards: {
    someoneIs: ({ context }, kind: NonNullable<Opinion['absence']>['kind']) =>
      context.opinions.some(({ absence }) => absence?.kind === kind),
    hasCritic: ({ context }) => context.policy.critic !== null,
    hasBlocking: ({ context }) => context.findings.some(({ isBlocking }) => isBlocking),
    mayBeChallenged: ({ context }) =>
      context.policy.skeptic !== null && context.findings.some(({ isBlocking }) => isBlocking),
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    noteOpinions: assign(({ context }, opinions: Opinion[]) => ({ opinions: [...context.opinions, ...opinions] })),
    // Keeps the opinions that came in before a halt, so that the next review of this patch reuses them.
    keepPanelsOpinions: assign(({ context }, stopped: Stopped) => {
      const wasAwaited = ({ seat }: Opinion) => emptySeats(context).some((empty) => empty.seat === seat);
      return stopped?.kind === 'read'
        ? { opinions: [...context.opinions, ...stopped.opinions.filter(wasAwaited)] }
        : {};
    }),
    tally: assign(({ context }) => afterPanel(context)),
    noteGaps: assign(({ context }, [opinion]: Opinion[]) => afterCritic(context, present(opinion))),
    noteRefutations: assign(({ context }, [opinion]: Opinion[]) => afterSkeptic(context, present(opinion))),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'halt').halt })),
    conclude: assign(({ context }, kind: ReviewOutcome['kind']) => ({ outcome: outcomeOf(context, kind) })),
  },
}).createMachine({
  id: 'review',
  context: ({ input }) => newReview(input),
  output: ({ context }) => present(context.outcome),
  initial: 'reviewing',
  on: { halt: { target: '.stopping', actions: 'noteHalt' } },
  states: {
    reviewing: {
      entry: 'nextStep',
      invoke: {
        id: 'read',
        src: 'read',
        input: ({ context }) => readings(context, 'review', emptySeats(context)),
        onDone: { target: 'heard', actions: { type: 'noteOpinions', params: output } },
      },
    },
    // A panel reaches no verdict unless every reviewer answered.
    heard: {
      always: [
        { guard: { type: 'someoneIs', params: 'stopped' }, target: 'stopped' },
        { guard: { type: 'someoneIs', params: 'gaveOut' }, target: 'gaveOut' },
        { guard: { type: 'someoneIs', params: 'silent' }, target: 'noVerdict' },
        { guard: 'hasCritic', target: 'criticising', actions: 'tally' },
        { target: 'tallied', actions: 'tally' },
      ],
    },
    criticising: {
      entry: 'nextStep',
      invoke: {
        id: 'read',
        src: 'read',
        input: ({ context }) => readings(context, 'critic', singleSeat('critic', context.policy.critic)),
        onDone: { target: 'tallied', actions: { type: 'noteGaps', params: output } },
      },
    },
    tallied: { always: [{ guard: 'mayBeChallenged', target: 'challenging' }, { target: 'settled' }] },
    challenging: {
      entry: 'nextStep',
      invoke: {
        id: 'read',
        src: 'read',
        input: ({ context }) => readings(context, 'skeptic', singleSeat('skeptic', context.policy.skeptic)),
        onDone: { target: 'settled', actions: { type: 'noteRefutations', params: output } },
      },
    },
    settled: { always: [{ guard: 'hasBlocking', target: 'failed' }, { target: 'passed' }] },
    stopping: {
      on: { halt: undefined },
      invoke: { ...stop, onDone: { target: 'stopped', actions: { type: 'keepPanelsOpinions', params: output } } },
    },
    passed: { type: 'final', entry: { type: 'conclude', params: 'passed' } },
    failed: { type: 'final', entry: { type: 'conclude', params: 'failed' } },
    noVerdict: { type: 'final', entry: { type: 'conclude', params: 'noVerdict' } },
    gaveOut: { type: 'final', entry: { type: 'conclude', params: 'gaveOut' } },
    stopped: { type: 'final', entry: { type: 'conclude', params: 'stopped' } },
  },
});
