import { accepting } from './accepting.js';
import { allocating } from './allocating.js';
import { executing } from './executing.js';
import { reverting } from './reverting.js';
import { newTask } from './rules/new-task.js';
import { taskSetup } from './setup.js';
import { steer } from './transitions.js';

const corrections = {
  rename: { target: 'corrected', actions: 'rename' },
  move: { actions: 'move' },
  reconcile: { target: 'corrected', actions: 'reconcile' },
  settle: { target: 'corrected', actions: 'settle' },
  renew: { target: 'corrected', actions: 'renew' },
} as const;

/** One task, from the plan to the integration branch. */
export const taskMachine = taskSetup.createMachine({
  id: 'task',
  context: ({ input }) => input.landed ?? newTask(input.name),
  initial: 'pending',
  on: { revise: { actions: 'revise' } },
  states: {
    pending: {
      tags: ['pending', 'claimable'],
      on: {
        admit: { target: 'allocating', actions: 'admit' },
        claim: { target: 'allocating', actions: 'noteClaim' },
        revert: { target: 'reverting', actions: 'beginRevert' },
        sync: { target: 'allocating', actions: 'beginSync' },
        followUp: [
          { guard: 'roundWaitsForPerson', target: 'blocked', actions: ['beginRound', 'blameRounds'] },
          { target: 'allocating', actions: 'beginRound' },
        ],
        halt: { target: 'halted', actions: 'noteHalt' },
        steer,
        ...corrections,
      },
    },
    allocating,
    executing,
    accepting,
    reverting,
    judged: {
      always: [
        { guard: 'isUnrepairable', target: 'skipped', actions: 'giveSyncUp' },
        { guard: 'failedAgain', target: 'stuck', actions: 'endRerun' },
        { guard: 'shouldClimb', target: 'allocating', actions: 'climb' },
        { guard: 'mayRepair', target: 'allocating' },
        { target: 'blocked', actions: 'blameFindings' },
      ],
    },
    // An attempt changed nothing. The same agent would only do so again.
    stuck: {
      always: [
        { guard: 'mayClimb', target: 'allocating', actions: 'climb' },
        { target: 'blocked', actions: 'blameNoChange' },
      ],
    },
    corrected: {
      always: [
        { guard: 'hasReason', target: 'blocked' },
        { guard: 'hasLanded', target: 'landed' },
        { target: 'pending' },
      ],
    },
    halted: {
      always: [
        { guard: 'hasLanded', target: 'landed' },
        { guard: 'isSkipped', target: 'skipped' },
        { target: 'blocked', actions: 'blameHalt' },
      ],
    },
    blocked: {
      tags: 'blocked',
      entry: ['settleRemediation', 'releaseIfCommitted'],
      // Waiving the last open finding lifts the reason.
      always: { guard: 'isReleased', target: 'pending' },
      on: {
        retry: [
          // Only a damaged record can leave a task blocked whose commit is on the branch.
          { guard: 'hasLanded', target: 'landed' },
          { guard: 'mayRetry', target: 'pending', actions: 'retry' },
        ],
        claim: { guard: 'mayBeClaimed', target: 'allocating', actions: 'noteClaim' },
        steer,
        ...corrections,
        waive: { guard: 'mayWaive', actions: 'waive' },
        halt: { guard: 'asksToSkip', target: 'halted', actions: 'noteHalt' },
      },
    },
    landed: {
      tags: ['finished', 'landed'],
      type: 'final',
      entry: ['settleRemediation', 'release', 'dropWorkingState'],
    },
    // A follow-up's work does not land. Its delivery takes it from here, and pushes it.
    answered: {
      tags: ['finished', 'answered'],
      type: 'final',
      entry: ['settleRemediation', 'release', 'dropWorkingState'],
    },
    skipped: {
      tags: ['finished', 'skipped'],
      type: 'final',
      entry: ['settleRemediation', 'release', 'dropWorkingState'],
    },
  },
});
