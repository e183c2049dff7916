import { inWorkspace, sleep, stop } from '../invokes.js';
import { idOf, keyOf, ownerOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { present } from '../present.js';
import type { StepsContext } from './context.js';
import { currentStep, newSteps, outcomeOf } from './rules.js';
import { stepsSetup } from './setup.js';
import { commitOfStep, roleOfStep } from './standing.js';

function applicantOf({ context }: { context: StepsContext }) {
  const [step, task] = [currentStep(context), ownerOf(context.name)];
  if (step.agent !== null) return { agent: step.agent, by: 'the plan', task };
  return { agent: '', by: 'the plan', task, role: roleOfStep(step) };
}

const onError = { target: 'waiting', actions: { type: 'noteError', params: error } } as const;
const noteClearance = { type: 'noteClearance', params: output } as const;
const noteRun = { type: 'noteRun', params: output } as const;
const halt = { target: 'halted', actions: 'noteHalt' } as const;

/**
 * A task's own steps at one point of its life, one after another. The task waits for those at `start` and at `accept`.
 * Those that follow its landing have one machine, which outlasts the task.
 */
export const stepsMachine = stepsSetup.createMachine({
  id: 'steps',
  context: ({ input }) => newSteps(input),
  output: ({ context }) => outcomeOf(context),
  initial: 'next',
  on: {
    halt: { target: '.stopping', actions: 'noteHalt' },
    // A quick callback may come while the job that asked for it still runs.
    signal: { guard: 'expectsSignal', actions: 'noteSignal' },
    delivered: { guard: 'isUndelivered', actions: 'noteDelivery' },
  },
  states: {
    next: {
      entry: 'release',
      always: [
        { guard: 'isHalted', target: 'halted' },
        { guard: 'noneIsDue', target: 'passed' },
        { guard: 'awaitsDelivery', target: 'undelivered' },
        { guard: 'followsLanding', target: 'inLine' },
        { target: 'queued' },
      ],
    },
    undelivered: { tags: ['atRest', 'quiet'], always: { guard: 'isDelivered', target: 'inLine' }, on: { halt } },
    inLine: { tags: ['inLine', 'quiet'], on: { turn: { target: 'queued', actions: 'followPlan' }, halt } },
    queued: {
      tags: ['busy', 'quiet'],
      entry: 'leaveSeat',
      invoke: {
        id: 'acquire',
        src: 'acquire',
        input: ({ context }) => ({
          holder: idOf('steps', context.name),
          has: context.holds,
          workspace: 'check',
          isExtra: true,
          // Nothing else limits how many tasks are planned at once.
          seat: currentStep(context).at === 'start',
          locks: [],
        }),
      },
      on: {
        granted: [
          { guard: 'knowsCommit', target: 'located', actions: 'hold' },
          { target: 'locating', actions: 'hold' },
        ],
      },
    },
    locating: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'rebase',
        src: 'rebase',
        input: ({ context }) => ({ key: keyOf(context), work: null, onto: commitOfStep(context) }),
        onDone: { target: 'located', actions: { type: 'noteCommit', params: output } },
        onError,
      },
    },
    located: { always: [{ guard: 'onlyWaits', target: 'awaitingSignal', actions: 'begin' }, { target: 'preparing' }] },
    preparing: {
      tags: ['busy', 'quiet'],
      entry: 'nextStep',
      invoke: {
        id: 'prepare',
        src: 'prepare',
        input: ({ context }) => ({ ...inWorkspace(context), work: present(context.work), resume: context.isResumed }),
        onDone: [
          { guard: endedAs('ready'), target: 'clearing' },
          { guard: endedAs('interrupted'), target: 'queued' },
          {
            guard: { type: 'setupFailsStep', params: output },
            target: 'concluding',
            actions: { type: 'noteSetupFailure', params: output },
          },
          { target: 'waiting', actions: { type: 'noteSetback', params: output } },
        ],
        onError,
      },
    },
    clearing: {
      tags: ['busy', 'quiet'],
      invoke: {
        id: 'clear',
        src: 'clear',
        input: applicantOf,
        onDone: [
          { guard: endedAs('go'), target: 'running', actions: noteClearance },
          { target: 'heldUp', actions: noteClearance },
        ],
      },
    },
    running: {
      tags: ['busy', 'runsJob'],
      entry: ['nextStep', 'begin'],
      // The job's result is awaited even after a stop, so that its spend is counted.
      initial: 'attending',
      states: {
        attending: {
          on: {
            halt: [
              // Half a deployment is worse than a whole one.
              { guard: 'followsLanding', actions: 'noteHalt' },
              { target: 'stopping', actions: 'noteHalt' },
            ],
          },
        },
        stopping: { on: { halt: undefined }, invoke: stop },
      },
      invoke: {
        id: 'runStep',
        src: 'runStep',
        input: ({ context }) => ({
          ...inWorkspace(context),
          id: currentStep(context).id,
          agent: currentStep(context).agent && present(context.agent).agent,
          work: present(context.work),
          attempt: context.attempt,
          notes: context.notes,
          earlier: [...context.earlier, ...context.results],
        }),
        onDone: [
          { guard: { type: 'isBackingOff', params: output }, target: 'waiting', actions: noteRun },
          { target: 'ran', actions: noteRun },
        ],
        onError,
      },
    },
    ran: {
      always: [
        { guard: 'hasFailed', target: 'concluding' },
        { guard: 'wasHalted', target: 'halted' },
        { guard: 'wasCutShort', target: 'queued' },
        { guard: 'lacksSignal', target: 'awaitingSignal' },
        { target: 'concluding' },
      ],
    },
    awaitingSignal: {
      tags: ['needsPerson', 'awaitsSignal'],
      entry: 'release',
      always: [
        { guard: 'isHalted', target: 'halted' },
        { guard: 'hasSignal', target: 'concluding' },
      ],
      on: { halt },
    },
    concluding: {
      always: [
        { guard: 'hasFailed', target: 'failing', actions: { type: 'conclude', params: 'failed' } },
        { target: 'next', actions: { type: 'conclude', params: 'passed' } },
      ],
    },
    failing: {
      always: [
        { guard: 'isHalted', target: 'stopped' },
        { guard: 'followsLanding', target: 'blocked' },
        { target: 'failed' },
      ],
    },
    // The task has landed, so there is no attempt to repair. A person has the step run again, or gives it up.
    blocked: {
      tags: ['blocked', 'needsPerson'],
      entry: ['release', 'clearObstacle'],
      on: {
        retry: 'next',
        waive: { target: 'next', actions: { type: 'conclude', params: 'waived' } },
        halt,
      },
    },
    heldUp: {
      tags: 'heldUp',
      entry: 'releaseUnlessResumed',
      invoke: {
        id: 'awaitClearance',
        src: 'awaitClearance',
        input: ({ context }) => ({ choice: applicantOf({ context }), holdUp: context.holdUp }),
        onDone: [
          { guard: 'isAfresh', target: 'next' },
          { guard: 'followsLanding', target: 'inLine' },
          { target: 'queued' },
        ],
      },
    },
    waiting: {
      tags: ['busy', 'backingOff'],
      entry: 'release',
      always: [
        { guard: 'isHalted', target: 'halted' },
        { guard: 'outOfRetries', target: 'concluding', actions: 'giveOut' },
      ],
      invoke: { ...sleep, onDone: 'queued' },
    },
    stopping: { tags: ['busy', 'quiet'], on: { halt: undefined }, invoke: { ...stop, onDone: 'halted' } },
    halted: {
      always: [
        { guard: 'hasBegun', target: 'stopped', actions: { type: 'conclude', params: 'stopped' } },
        { target: 'stopped' },
      ],
    },
    passed: { tags: 'quiet', type: 'final', entry: 'release' },
    failed: { tags: 'quiet', type: 'final', entry: 'release' },
    stopped: { tags: 'quiet', type: 'final', entry: 'release' },
  },
});
