import { assign, setup } from 'xstate';
import { acquire, type Granted } from '../acquire.js';
import { afterClearance, afterSetback } from '../before-job.js';
import type { Clearance } from '../clearance.js';
import { effects, type OutputOf } from '../effects.js';
import { backOff, faultOf, isOutOfRetries } from '../fault.js';
import { narrow } from '../params.js';
import { present } from '../present.js';
import type { Opinion } from '../review/context.js';
import { type Halt, nothingHeld } from '../values.js';
import type { Consultation, ReadingContext } from './context.js';

type ReadingInput = Pick<ReadingContext, 'name' | 'commission' | 'infraRetries'>;

export const newReading = (input: ReadingInput): ReadingContext => ({
  ...input,
  step: 0,
  holds: nothingHeld,
  agent: null,
  holdUp: null,
  backoff: null,
  silences: [],
  halt: null,
  opinion: null,
});

/** No answer from a skeptic or a critic is a valid result, so only a reviewer is asked again. */
const tries = { review: 3, skeptic: 1, critic: 1 };

const opinionOf = ({ commission, agent }: ReadingContext, said: Pick<Opinion, 'answer' | 'absence'>): Opinion => ({
  seat: commission.seat,
  agent: agent?.agent ?? commission.agent,
  conversation: commission.conversation,
  ...said,
});

function afterConsulting(before: ReadingContext, { outcome, conversation }: Consultation): Partial<ReadingContext> {
  const commission = { ...before.commission, conversation };
  switch (outcome.kind) {
    case 'answered':
      return { commission, opinion: opinionOf({ ...before, commission }, { answer: outcome.answer, absence: null }) };
    case 'silent':
      return { commission, silences: [...before.silences, outcome.message], backoff: null };
    case 'fault':
      return { commission, backoff: backOff(before.backoff, outcome.fault) };
    default:
      return { commission };
  }
}

export const readingSetup = setup({
  types: {} as {
    context: ReadingContext;
    input: ReadingInput;
    events: Granted | { type: 'halt'; halt: Halt };
    output: Opinion;
  },
  actors: { acquire, ...effects('prepare', 'clear', 'awaitClearance', 'consult', 'sleep', 'stop') },
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    readerEnded: (_, { consultation, as }: { consultation: Consultation; as: Consultation['outcome']['kind'] }) =>
      consultation.outcome.kind === as,
    isHalted: ({ context }) => context.halt !== null,
    outOfTries: ({ context }) => context.silences.length >= tries[context.commission.role],
    outOfRetries: ({ context }) => isOutOfRetries(present(context.backoff), context.infraRetries),
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    release: assign({ holds: nothingHeld }),
    hold: assign(({ event }) => ({ holds: narrow(event, 'granted').holds })),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'halt').halt })),
    // This commit passed its checks after the same `setup`, so a failure now is a fault of the environment.
    noteSetback: assign(({ context }, result: OutputOf<'prepare'>) => afterSetback(context, result)),
    noteClearance: assign((_, clearance: Clearance) => afterClearance(clearance)),
    noteConsultation: assign(({ context }, consultation: Consultation) => afterConsulting(context, consultation)),
    noteError: assign(({ context }, error: unknown) => ({ backoff: backOff(context.backoff, faultOf(error)) })),
    noteAbsence: assign(({ context }, kind: NonNullable<Opinion['absence']>['kind']) => {
      const message =
        { silent: context.silences.at(-1), gaveOut: context.backoff?.message, stopped: context.halt?.why }[kind] ?? '';
      return { opinion: opinionOf(context, { answer: null, absence: { kind, message } }) };
    }),
  },
});
