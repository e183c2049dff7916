import { present } from '../effects.js';
import { keyOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { assignmentOf } from './progress.js';
import { taskSetup } from './setup.js';
import { backingOffTo, onErrorGoTo, stopInput } from './transitions.js';

// However the executor ends, what it left is committed before anything else happens.
const onDone = { target: 'committing', actions: { type: 'noteExecution', params: output } } as const;
const onError = { target: 'committing', actions: { type: 'noteExecutorError', params: error } } as const;
const noteWork = { type: 'noteWork', params: output } as const;
const halt = { target: 'stopping', actions: 'noteHalt' } as const;

export const executing = taskSetup.createStateConfig({
  initial: 'starting',
  states: {
    starting: { always: [{ guard: 'isRepair', target: 'remediating' }, { target: 'implementing' }] },
    implementing: {
      entry: 'nextStep',
      on: { halt },
      invoke: {
        id: 'execute',
        src: 'execute',
        input: ({ context }) => ({ key: keyOf(context), ...assignmentOf(context) }),
        onDone,
        onError,
      },
    },
    remediating: {
      entry: ['nextStep', 'openRemediation'],
      on: { halt },
      invoke: {
        id: 'remediate',
        src: 'remediate',
        input: ({ context }) => ({ key: keyOf(context), assignment: assignmentOf(context) }),
        onDone,
        onError,
      },
    },
    stopping: {
      invoke: {
        id: 'stopExecutor',
        src: 'stopExecutor',
        input: ({ context }) => ({ ...stopInput({ context }), assignment: assignmentOf(context) }),
        onDone,
      },
    },
    committing: {
      entry: 'nextStep',
      on: { halt: { actions: 'noteHalt' } },
      invoke: {
        id: 'capture',
        src: 'capture',
        input: ({ context }) => ({
          key: keyOf(context),
          workspace: present(context.holds.workspace),
          start: present(context.start),
        }),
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
        { guard: { type: 'executorEnded', params: 'interrupted' }, target: '#task.allocating' },
        { guard: { type: 'executorEnded', params: 'fault' }, target: 'waiting.fault', actions: 'noteExecutorFault' },
        { guard: { type: 'executorEnded', params: 'asked' }, target: 'waiting.question' },
        { guard: { type: 'executorEnded', params: 'gaveUp' }, target: '#task.blocked', actions: 'blameExecutor' },
        { guard: { type: 'executorEnded', params: 'failed' }, target: '#task.judged', actions: 'noteExecutorFailure' },
        { guard: 'changedNothing', target: '#task.blocked', actions: 'blameStandstill' },
        { guard: 'isEmpty', target: '#task.blocked', actions: 'blameEmptiness' },
        { target: '#task.accepting' },
      ],
    },
    waiting: {
      initial: 'fault',
      on: { halt: { target: '#task.halted', actions: 'noteHalt' } },
      states: {
        fault: backingOffTo('#task.allocating'),
        commit: backingOffTo('#task.executing.committing'),
        question: { on: { answer: { target: '#task.allocating', actions: 'noteAnswer' } } },
      },
    },
  },
});
