import { assign, setup } from 'xstate';
import { acquire, type Granted } from '../acquire.js';
import { afterClearance, afterSetback } from '../before-job.js';
import type { Clearance } from '../clearance.js';
import { effects, type OutputOf, type Rebased } from '../effects.js';
import { backOff, faultOf, isOutOfRetries } from '../fault.js';
import { narrow } from '../params.js';
import { present } from '../present.js';
import { type Halt, nothingHeld } from '../values.js';
import type { PlannedStep, Signal, StepResult, StepRun, StepsContext, StepsOutcome, StepsRequest } from './context.js';
import { afterConcluding, afterRunning, currentStep, failureOf } from './rules.js';
import { commitOfStep } from './standing.js';

export type StepsEvent =
  | Granted
  | { type: 'halt'; halt: Halt }
  | ({ type: 'signal'; step: string } & Signal)
  /** `now` is what the plan has changed in the step since the landing. */
  | { type: 'turn'; now?: Partial<PlannedStep> }
  /** `commit` is the base's commit that has the task's work. */
  | { type: 'delivered'; commit: string }
  | { type: 'retry'; by: string }
  | { type: 'waive'; by: string; finding: string };

export const stepsSetup = setup({
  types: {} as {
    context: StepsContext;
    input: StepsRequest & { name: string };
    events: StepsEvent;
    output: StepsOutcome;
  },
  actors: { acquire, ...effects('rebase', 'prepare', 'clear', 'awaitClearance', 'runStep', 'sleep', 'stop') },
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    noneIsDue: ({ context }) => context.due.length === 0,
    followsLanding: ({ context }) => context.landing !== undefined,
    awaitsDelivery: ({ context }) => context.landing !== undefined && commitOfStep(context) === null,
    isDelivered: ({ context }) => commitOfStep(context) !== null,
    isUndelivered: ({ context }) => context.landing?.deliveredAs === null,
    knowsCommit: ({ context }) => context.work !== null && context.work.commit === commitOfStep(context),
    onlyWaits: ({ context }) => !currentStep(context).runs,
    // A commit that has passed its checks has passed `setup` too, so a failure there is a fault of the environment.
    setupFailsStep: ({ context }, result: OutputOf<'prepare'>) =>
      result.kind === 'failed' && currentStep(context).at !== 'accept',
    isAfresh: ({ context }) => !context.isResumed,
    wasCutShort: ({ context }) => context.ran === null,
    wasHalted: ({ context }) => context.ran === null && context.halt !== null,
    hasFailed: ({ context }) => failureOf(context) !== undefined,
    isBackingOff: (_, { outcome }: StepRun) => outcome.kind === 'fault',
    lacksSignal: ({ context }) => currentStep(context).waits && context.signal === null,
    hasSignal: ({ context }) => context.signal !== null,
    expectsSignal: ({ context: { due, hasBegun, signal, halt }, event }) =>
      hasBegun && !signal && !halt && due[0]?.waits === true && due[0].id === narrow(event, 'signal').step,
    isHalted: ({ context }) => context.halt !== null,
    hasBegun: ({ context }) => context.hasBegun,
    outOfRetries: ({ context }) => isOutOfRetries(present(context.backoff), context.infraRetries),
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    hold: assign(({ event }) => ({ holds: narrow(event, 'granted').holds })),
    leaveSeat: assign({ holds: ({ context }) => ({ ...context.holds, seat: false }) }),
    release: assign({ holds: nothingHeld, isResumed: false }),
    // A state machine that was cut short goes on from its state, and so needs its files.
    releaseUnlessResumed: assign({
      holds: ({ context: { holds, isResumed } }) => (isResumed ? { ...holds, seat: false } : nothingHeld),
    }),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'halt').halt })),
    followPlan: assign(({ context, event }) => ({
      due: [{ ...currentStep(context), ...narrow(event, 'turn').now }, ...context.due.slice(1)],
    })),
    noteDelivery: assign(({ context, event }) => ({
      landing: { ...present(context.landing), deliveredAs: narrow(event, 'delivered').commit },
    })),
    noteCommit: assign((_, { work }: Rebased) => ({ work })),
    noteSetback: assign(({ context }, result: OutputOf<'prepare'>) => afterSetback(context, result)),
    noteSetupFailure: assign((_, result: OutputOf<'prepare'>) =>
      result.kind === 'failed' ? { ran: { summary: '', failure: result.failure } } : {},
    ),
    noteClearance: assign((_, clearance: Clearance) => afterClearance(clearance)),
    begin: assign({ hasBegun: true }),
    noteRun: assign(({ context }, run: StepRun) => afterRunning(context, run)),
    noteSignal: assign(({ event }) => {
      const { by, verdict, text } = narrow(event, 'signal');
      return { signal: { by, verdict, text } };
    }),
    noteError: assign(({ context }, error: unknown) => ({ backoff: backOff(context.backoff, faultOf(error)) })),
    giveOut: assign({ obstacle: ({ context }) => present(context.backoff).message }),
    clearObstacle: assign({ obstacle: null }),
    conclude: assign(({ context }, outcome: StepResult['outcome']) => afterConcluding(context, outcome)),
  },
});
