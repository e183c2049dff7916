import { inWorkspace, stop } from '../invokes.js';
import { keyOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { present } from '../present.js';
import type { TaskContext } from './context.js';
import { assignmentOf, choiceOf } from './rules/progress.js';
import { taskSetup } from './setup.js';
import { backingOffTo, onErrorGoTo, steer } from './transitions.js';

// However the executor ends, what it left is committed before anything else happens.
const onDone = { target: 'committing', actions: { type: 'noteExecution', params: output } } as const;
const onError = { target: 'committing', actions: { type: 'noteExecutorError', params: error } } as const;
const noteWork = { type: 'noteWork', params: output } as const;
const noteClearance = { type: 'noteClearance', params: output } as const;
const whileItRuns = {
  halt: { target: 'stopping', actions: 'noteHalt' },
  // No agent program takes a message in mid-run, so the agent is stopped and its conversation is continued.
  steer: { guard: 'isAgent', target: 'stopping', actions: ['noteSteer', 'interruptToSteer'] },
} as const;

const applicantOf = (context: TaskContext) => ({ ...choiceOf(context), task: context.name });

/** The wait may last for hours, so the worktree goes back to the pool. The work is under a ref. */
const heldUp = {
  tags: 'heldUp',
  entry: 'release',
  on: { revise: { target: '#task.allocating', actions: 'revise' } },
  invoke: {
    id: 'awaitClearance',
    src: 'awaitClearance',
    input: ({ context }: { context: TaskContext }) => ({ choice: applicantOf(context), holdUp: context.holdUp }),
    onDone: '#task.allocating',
  },
} as const;

const claim = { target: '#task.allocating', actions: 'noteClaim' } as const;
const submit = { target: '#task.executing.committing', actions: 'noteSubmission' } as const;
const noteLoan = { type: 'noteLoan', params: output } as const;

export const executing = taskSetup.createStateConfig({
  tags: 'executing',
  initial: 'starting',
  states: {
    starting: {
      always: [
        { guard: 'isClaimed', target: 'lending' },
        { guard: 'awaitsClaim', target: 'waiting.manual' },
        { guard: 'isAgent', target: 'clearing' },
        { target: 'implementing' },
      ],
    },
    lending: {
      tags: 'lending',
      entry: ['nextStep', 'nameClaimer'],
      on: { halt: { actions: 'noteHalt' }, steer },
      invoke: {
        id: 'lend',
        src: 'lend',
        input: ({ context }) => ({ key: keyOf(context), ...assignmentOf(context) }),
        onDone: [
          { guard: endedAs('lent'), target: 'waiting.claimed', actions: noteLoan },
          { guard: 'isHalted', target: '#task.halted', actions: noteLoan },
          { target: '#task.allocating', actions: noteLoan },
        ],
        onError: [{ guard: 'isHalted', target: '#task.halted' }, onErrorGoTo('#task.allocating.waiting')],
      },
    },
    clearing: {
      tags: 'quiet',
      on: { halt: { target: '#task.halted', actions: 'noteHalt' }, steer },
      invoke: {
        id: 'clear',
        src: 'clear',
        input: ({ context }) => applicantOf(context),
        onDone: { target: 'cleared', actions: noteClearance },
      },
    },
    cleared: {
      always: [
        { guard: { type: 'isHeldUpBy', params: 'limit' }, target: 'waiting.limit' },
        { guard: { type: 'isHeldUpBy', params: 'budget' }, target: 'waiting.budget' },
        { guard: { type: 'isHeldUpBy', params: 'manual' }, target: 'waiting.login' },
        { guard: 'isRepair', target: 'remediating' },
        { target: 'implementing' },
      ],
    },
    implementing: {
      tags: 'runsJob',
      entry: 'nextStep',
      on: whileItRuns,
      invoke: {
        id: 'execute',
        src: 'execute',
        input: ({ context }) => ({ key: keyOf(context), ...assignmentOf(context) }),
        onDone,
        onError,
      },
    },
    remediating: {
      tags: ['runsJob', 'repairing'],
      entry: ['nextStep', 'openRemediation'],
      on: whileItRuns,
      invoke: {
        id: 'remediate',
        src: 'remediate',
        input: ({ context }) => ({ key: keyOf(context), assignment: assignmentOf(context) }),
        onDone,
        onError,
      },
    },
    stopping: {
      tags: ['stopping', 'stopsExecutor'],
      on: { halt: { actions: 'noteHalt' } },
      invoke: {
        id: 'stopExecutor',
        src: 'stopExecutor',
        input: ({ context }) => ({ ...stop.input({ context }), assignment: assignmentOf(context) }),
        onDone,
      },
    },
    committing: {
      tags: ['committing', 'quiet'],
      entry: 'nextStep',
      on: { halt: { actions: 'noteHalt' } },
      invoke: {
        id: 'capture',
        src: 'capture',
        input: ({ context }) => ({ ...inWorkspace(context), start: present(context.start) }),
        onDone: [
          { guard: endedAs('captured'), target: 'committed', actions: noteWork },
          { guard: 'isHalted', target: '#task.halted', actions: noteWork },
          { target: 'waiting.fault', actions: noteWork },
        ],
        onError: [{ guard: 'isHalted', target: '#task.halted' }, onErrorGoTo('waiting.commit')],
      },
    },
    committed: {
      always: [
        { guard: 'isHalted', target: '#task.halted' },
        { guard: 'executorWasTurnedAway', target: '#task.allocating' },
        { guard: { type: 'executorEnded', params: 'fault' }, target: 'waiting.fault', actions: 'noteExecutorFault' },
        { guard: { type: 'executorEnded', params: 'asked' }, target: 'asked' },
        { guard: { type: 'executorEnded', params: 'gaveUp' }, target: '#task.blocked', actions: 'blameExecutor' },
        { guard: { type: 'executorEnded', params: 'failed' }, target: '#task.judged', actions: 'noteExecutorFailure' },
        { guard: 'mayBeFlaky', target: '#task.accepting', actions: 'beginRerun' },
        { guard: 'changedNothing', target: '#task.stuck' },
        { guard: 'isEmpty', target: '#task.stuck', actions: 'noteEmptiness' },
        { target: '#task.accepting' },
      ],
    },
    asked: {
      always: [{ guard: 'mayAssume', target: '#task.allocating', actions: 'assume' }, { target: 'waiting.question' }],
    },
    waiting: {
      initial: 'fault',
      on: { halt: { target: '#task.halted', actions: 'noteHalt' }, steer },
      states: {
        fault: {
          ...backingOffTo('#task.allocating'),
          tags: ['backingOff', 'claimable'],
          on: { claim: { ...claim, guard: 'awaitsClaim' } },
        },
        commit: backingOffTo('#task.executing.committing'),
        limit: heldUp,
        budget: heldUp,
        login: heldUp,
        manual: {
          tags: ['needsPerson', 'awaitsClaim', 'claimable'],
          entry: 'releaseIfCommitted',
          on: {
            claim,
            // After findings, whoever still has the worktree need not ask for it again.
            submit: { ...submit, guard: 'hasLoan' },
            revise: { target: '#task.allocating', actions: 'revise' },
            // Nobody is at work on the old version of the task, so it is simply admitted anew.
            halt: { guard: 'onlyInputsChanged', target: '#task.pending' },
          },
        },
        claimed: {
          tags: ['needsPerson', 'claimed'],
          always: { guard: 'isHalted', target: '#task.executing.committing', actions: 'takeBack' },
          on: { submit, claim: { target: '#task.executing.lending' }, halt: { actions: 'noteHalt' } },
        },
        question: {
          tags: ['needsPerson', 'awaitsAnswer'],
          on: { answer: { target: '#task.allocating', actions: 'noteAnswer' } },
        },
      },
    },
  },
});
