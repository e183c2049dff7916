import { assign, setup } from 'xstate';
import { effects, type OutputOf } from '../effects.js';
import { keyOf } from '../keys.js';
import { output } from '../params.js';
import { isFailure } from './arrival.js';
import type { Arrival, FinishContext, FinishPart } from './context.js';

const keyed = ({ context }: { context: FinishContext }) => ({ key: keyOf(context), parts: context.parts });
const noteParts = { type: 'noteParts', params: output } as const;

/** Gives each repository's delivery one turn. Unless `isThorough`, it stops at the first that fails. */
const takingTurns = (target: string, isThorough = false) =>
  ({
    entry: 'nextStep',
    invoke: {
      id: 'deliver',
      src: 'deliver',
      input: (given: { context: FinishContext }) => ({ ...keyed(given), isThorough }),
      onDone: [
        { guard: { type: 'wasOvertaken', params: output }, target: 'outdated', actions: noteParts },
        { guard: { type: 'someFailed', params: output }, target: 'blocked', actions: noteParts },
        { target, actions: noteParts },
      ],
    },
  }) as const;

const confirmingFor = (target: string) =>
  ({
    entry: 'nextStep',
    invoke: {
      id: 'confirm',
      src: 'confirm',
      input: keyed,
      onDone: [{ guard: { type: 'isCurrent', params: output }, target }, { target: 'outdated' }],
    },
  }) as const;

/**
 * One try of `finish`. It drives a delivery in each repository, all in step, so that no base changes until every one
 * has merged and passed its checks. `parts` starts with what earlier tries have delivered.
 */
export const finishMachine = setup({
  types: {} as { context: FinishContext; input: Omit<FinishContext, 'step'> },
  actors: effects('route', 'deliver', 'confirm'),
  guards: {
    wasOvertaken: (_, { isOvertaken }: OutputOf<'deliver'>) => isOvertaken,
    someFailed: (_, { parts }: OutputOf<'deliver'>) => parts.some(({ arrival }) => isFailure(arrival)),
    isCurrent: (_, isCurrent: boolean) => isCurrent,
    someAre: ({ context }, outcome: Arrival['outcome']) =>
      context.parts.some(({ arrival }) => arrival.outcome === outcome),
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    noteParts: assign((_, { parts }: { parts: FinishPart[] }) => ({ parts })),
  },
}).createMachine({
  id: 'finish',
  context: ({ input }) => ({ ...input, step: 0 }),
  initial: 'routing',
  states: {
    routing: {
      entry: 'nextStep',
      invoke: {
        id: 'route',
        src: 'route',
        input: ({ context }) => ({ ...keyed({ context }), options: context.options }),
        onDone: { target: 'merging', actions: noteParts },
      },
    },
    merging: takingTurns('checking', true),
    checking: takingTurns('confirming'),
    confirming: confirmingFor('publishing'),
    publishing: takingTurns('reconfirming'),
    // A push, or the checkout's hooks, take time too.
    reconfirming: confirmingFor('published'),
    published: {
      always: [
        { guard: { type: 'someAre', params: 'waiting' }, target: 'waiting' },
        { guard: { type: 'someAre', params: 'open' }, target: 'open' },
        { target: 'finished' },
      ],
    },
    finished: { type: 'final', tags: 'done' },
    open: { type: 'final', tags: 'open' },
    waiting: { type: 'final', tags: 'obstructed' },
    blocked: { type: 'final', tags: 'blocked' },
    // The plan, a branch or a pull request has changed meanwhile.
    outdated: { type: 'final', tags: 'overtaken' },
  },
});
