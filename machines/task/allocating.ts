import { inWorkspace, stop } from '../invokes.js';
import { idOf, keyOf } from '../keys.js';
import { endedAs, output } from '../params.js';
import { present } from '../present.js';
import { groundOf } from './rules/following-up.js';
import { continuesMachine, isAgent } from './rules/progress.js';
import { taskSetup } from './setup.js';
import { backingOffTo, gaveOut, noteSteps, onErrorGoTo, runningSteps, steer } from './transitions.js';

const notePreparation = { type: 'notePreparation', params: output } as const;
const noteProbe = { type: 'noteProbe', params: output } as const;

/** Before every run of the executor: a seat, its locks, and a worktree at the commit that it starts from. */
export const allocating = taskSetup.createStateConfig({
  tags: 'allocating',
  entry: 'settleRemediation',
  initial: 'queued',
  on: { halt: { target: '.stopping', actions: 'noteHalt' }, steer },
  states: {
    queued: {
      tags: ['queued', 'quiet'],
      entry: 'leaveSeat',
      always: [
        { guard: 'mustProbeBase', target: 'probing' },
        { guard: 'needsPlanning', target: 'planning' },
        { guard: 'awaitsClaim', target: '#task.executing.waiting.manual' },
      ],
      invoke: {
        id: 'acquire',
        src: 'acquire',
        input: ({ context: { name, holds, resume, policy, claim, turn, sync } }) => ({
          holder: idOf('task', name),
          has: holds,
          workspace: 'work',
          // A person may take days, so a claim does not count against `jobs` and takes no lock. Nor does a task with a
          // turn or a sync, since the tasks that wait for it may hold every other worktree.
          isExtra: claim !== null || turn !== null || sync !== undefined,
          seat: resume === 'executing' && claim === null,
          locks: resume === 'executing' && claim === null ? present(policy).locks : [],
        }),
      },
      on: {
        granted: [
          { guard: { type: 'resumesAt', params: 'committing' }, target: '#task.executing.committing', actions: 'hold' },
          { guard: { type: 'resumesAt', params: 'accepting' }, target: '#task.accepting', actions: 'hold' },
          { guard: 'hasLoan', target: 'collecting', actions: 'hold' },
          { guard: 'isContinuing', target: 'preparing', actions: ['hold', 'continueFromWork'] },
          { target: 'basing', actions: 'hold' },
        ],
      },
    },
    // The steps at `start`. They take a seat and a workspace of their own, for as long as one of them runs.
    planning: {
      tags: ['runsSteps', 'planning'],
      entry: 'nextStep',
      invoke: {
        ...runningSteps('start'),
        onDone: [
          { guard: endedAs('failed'), target: '#task.blocked', actions: [noteSteps, 'blameStep'] },
          { ...gaveOut, actions: [noteSteps, gaveOut.actions] },
          { target: 'queued', actions: noteSteps },
        ],
      },
    },
    // A sync needs a repair. First the base is checked alone.
    probing: {
      entry: 'nextStep',
      invoke: {
        id: 'check',
        src: 'check',
        input: ({ context }) => ({
          key: keyOf(context),
          request: { of: 'base', work: present(context.sync).base },
          infraRetries: present(context.policy).infraRetries,
        }),
        onDone: [
          { guard: endedAs('passed'), target: 'queued', actions: noteProbe },
          { guard: endedAs('failed'), target: '#task.skipped', actions: noteProbe },
          gaveOut,
          { target: 'queued' },
        ],
        onError: onErrorGoTo('waiting'),
      },
    },
    // What a person has typed there since they submitted is part of the work.
    collecting: {
      entry: 'nextStep',
      invoke: {
        id: 'capture',
        src: 'capture',
        input: ({ context }) => ({ ...inWorkspace(context), start: present(context.loan).holds }),
        onDone: { target: 'basing', actions: { type: 'noteLateEdits', params: output } },
        onError: onErrorGoTo('waiting'),
      },
    },
    // An agent builds on its last attempt, moved to the real tip. A command starts afresh from the tip.
    basing: {
      tags: ['basing', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'rebase',
        src: 'rebase',
        input: ({ context }) => ({
          key: keyOf(context),
          work: isAgent(context) ? context.work : null,
          onto: groundOf(context),
        }),
        onDone: { target: 'preparing', actions: { type: 'noteStart', params: output } },
        onError: onErrorGoTo('waiting'),
      },
    },
    preparing: {
      tags: 'preparing',
      entry: 'nextStep',
      invoke: {
        id: 'prepare',
        src: 'prepare',
        input: ({ context }) => ({
          ...inWorkspace(context),
          work: present(context.start),
          resume: isAgent(context) || continuesMachine(context),
        }),
        onDone: [
          { guard: endedAs('ready'), target: '#task.executing' },
          { guard: endedAs('failed'), target: '#task.blocked', actions: notePreparation },
          { guard: endedAs('fault'), target: 'waiting', actions: notePreparation },
          { target: 'queued' },
        ],
        onError: onErrorGoTo('waiting'),
      },
    },
    waiting: backingOffTo('queued'),
    stopping: {
      tags: 'stopping',
      on: { halt: undefined },
      invoke: { ...stop, onDone: { target: '#task.halted', actions: { type: 'noteStoppedSteps', params: output } } },
    },
  },
});
