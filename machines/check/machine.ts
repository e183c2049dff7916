import type { Wants } from '../acquire.js';
import { inWorkspace, sleep, stop } from '../invokes.js';
import { idOf, keyOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { present } from '../present.js';
import { type CheckContext, repoNamedIn } from './context.js';
import { checkSetup, newCheck } from './setup.js';

const wants = ({ name, holds, request }: CheckContext, locks: Wants['locks']): Wants => ({
  holder: idOf('check', name),
  has: holds,
  workspace: 'check',
  // The checks of an interrupted run may hold every workspace, and `finish --landed` does not resume them.
  isExtra: request.of === 'merge' || undefined,
  seat: false,
  locks,
});

const place = (context: CheckContext) => ({
  ...inWorkspace(context),
  repo: repoNamedIn(context.request),
  work: present(context.chosen).work,
});

const onError = { target: '#check.waiting', actions: { type: 'noteError', params: error } } as const;
const notePreparation = { type: 'notePreparation', params: output } as const;
const noteResult = { type: 'noteResult', params: output } as const;

/** One list of checks on one commit, in a workspace in which no executor has run. */
export const checkMachine = checkSetup.createMachine({
  id: 'check',
  context: ({ input }) => newCheck(input),
  output: ({ context }) => present(context.verdict),
  initial: 'choosing',
  on: { halt: { target: '.stopping', actions: 'noteHalt' } },
  states: {
    // After any setback the list starts over from here, because a later check may need what an earlier one built.
    choosing: {
      tags: 'choosing',
      entry: ['nextStep', 'startOver'],
      invoke: {
        id: 'chooseChecks',
        src: 'chooseChecks',
        input: ({ context }) => ({ key: keyOf(context), request: context.request }),
        onDone: [
          {
            guard: { type: 'nothingToRun', params: output },
            target: 'passed',
            actions: { type: 'noteChoice', params: output },
          },
          { target: 'queued', actions: { type: 'noteChoice', params: output } },
        ],
        onError,
      },
    },
    queued: {
      invoke: { id: 'acquire', src: 'acquire', input: ({ context }) => wants(context, []) },
      on: { granted: { target: 'preparing', actions: 'hold' } },
    },
    preparing: {
      tags: 'preparing',
      entry: 'nextStep',
      invoke: {
        id: 'prepare',
        src: 'prepare',
        input: ({ context }) => ({ ...place(context), resume: false }),
        onDone: [
          { guard: endedAs('interrupted'), target: 'choosing' },
          { guard: endedAs('fault'), target: 'waiting', actions: notePreparation },
          { target: 'judging', actions: notePreparation },
        ],
        onError,
      },
    },
    judging: {
      always: [
        { guard: 'mayNotBeTheTask', target: 'probing' },
        { guard: 'hasFailed', target: 'failed' },
        { guard: 'allPassed', target: 'passed' },
        { target: 'locking' },
      ],
    },
    locking: {
      invoke: {
        id: 'acquire',
        src: 'acquire',
        input: ({ context }) => wants(context, { list: present(context.chosen).list, index: context.index }),
      },
      on: { granted: { target: 'running', actions: 'hold' } },
    },
    running: {
      tags: 'runsJob',
      entry: 'nextStep',
      invoke: {
        id: 'runCheck',
        src: 'runCheck',
        input: ({ context }) => ({
          ...place(context),
          list: present(context.chosen).list,
          index: context.index,
          isFirst: context.evidence === null,
        }),
        onDone: [
          { guard: endedAs('interrupted'), target: 'choosing' },
          { guard: endedAs('fault'), target: 'waiting', actions: noteResult },
          { target: 'judging', actions: noteResult },
        ],
        onError,
      },
    },
    // Try the tip without the task's change, so that no agent is paid to repair what fails there too.
    probing: {
      entry: ['nextStep', 'release'],
      invoke: {
        id: 'check',
        src: 'check',
        input: ({ context }) => ({
          key: keyOf(context),
          request: { of: 'tip', count: context.evidence ? context.index + 1 : 0 },
          infraRetries: 0,
        }),
        onDone: [
          // The outage may have ended between the task's check and this one.
          { guard: { type: 'tipHasRecovered', params: output }, target: 'choosing', actions: 'noteRecovery' },
          { guard: endedAs('passed'), target: 'failed' },
          { target: 'waiting', actions: 'blameSurroundings' },
        ],
        onError,
      },
    },
    waiting: {
      tags: 'backingOff',
      entry: 'release',
      always: { guard: 'outOfRetries', target: 'gaveOut' },
      invoke: { ...sleep, onDone: 'choosing' },
    },
    stopping: {
      on: { halt: undefined },
      invoke: { ...stop, onDone: 'stopped' },
    },
    passed: { type: 'final', entry: ['release', 'pass'] },
    failed: { type: 'final', entry: 'release' },
    gaveOut: { type: 'final', entry: ['release', 'giveOut'] },
    stopped: { type: 'final', entry: ['release', 'standDown'] },
  },
});
