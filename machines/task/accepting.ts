import { stop } from '../invokes.js';
import { keyOf } from '../keys.js';
import { endedAs, output } from '../params.js';
import { present } from '../present.js';
import type { TaskContext } from './context.js';
import { edited } from './edited.js';
import { after, firstGate, gateChoices } from './gates.js';
import { scratchOf } from './rules/by-hand.js';
import { groundOf } from './rules/following-up.js';
import { answerableAgent } from './rules/questions.js';
import { taskSetup } from './setup.js';
import { backingOffTo, checking, gaveOut, noteSteps, onErrorGoTo, runningSteps } from './transitions.js';

const subject = (context: TaskContext) => ({ key: keyOf(context), work: present(context.work) });

const onError = onErrorGoTo('waiting');
const noteRegeneration = { type: 'noteRegeneration', params: output } as const;
const noteVerdict = { type: 'noteVerdict', params: output } as const;
const noteHooks = { type: 'noteHooks', params: output } as const;
const noteReview = { type: 'noteReview', params: output } as const;
const noteOutcome = { type: 'noteOutcome', params: output } as const;
const hasPlea = (context: TaskContext) => answerableAgent(context) !== null && Boolean(context.plea);
const wordingOf = ({ account, plea }: TaskContext) => ({ ...account, reason: plea ?? undefined });

/** Moves the work to the tip if it merges cleanly, and then goes to `target`. */
const refreshingFor = (target: string) =>
  ({
    tags: 'quiet',
    entry: 'nextStep',
    invoke: {
      id: 'rebase',
      src: 'rebase',
      input: ({ context }: { context: TaskContext }) => ({ ...subject(context), onto: groundOf(context) }),
      onDone: { target, actions: { type: 'noteCleanRebase', params: output } },
      onError,
    },
  }) as const;

/** Takes the work through the gates. `gates.ts` has their order. */
export const accepting = taskSetup.createStateConfig({
  tags: 'accepting',
  initial: 'starting',
  on: { halt: { target: '.stopping', actions: 'noteHalt' } },
  states: {
    starting: {
      entry: 'beginJudging',
      always: [
        { guard: 'hasStaleFiles', target: 'regenerating' },
        { guard: 'isRechecking', target: 'refreshing' },
        { target: firstGate },
      ],
    },
    regenerating: {
      entry: 'nextStep',
      invoke: {
        id: 'regenerate',
        src: 'regenerate',
        input: ({ context }) => ({ ...subject(context), workspace: scratchOf(context), paths: context.stale }),
        onDone: [
          { guard: endedAs('made'), target: firstGate, actions: noteRegeneration },
          { guard: endedAs('failed'), target: '#task.judged', actions: noteRegeneration },
          { guard: endedAs('fault'), target: 'waiting', actions: noteRegeneration },
          { target: '#task.allocating' },
        ],
        onError,
      },
    },
    // Before a recheck, a person may have committed a repair to the branch.
    refreshing: refreshingFor(firstGate),
    inspecting: {
      tags: 'quiet',
      entry: 'nextStep',
      invoke: {
        id: 'inspect',
        src: 'inspect',
        input: ({ context }) => ({
          ...subject(context),
          nested: context.nested,
          waived: context.waived,
          hasPlea: hasPlea(context),
        }),
        onDone: [
          {
            guard: { type: 'foundAny', params: output },
            target: '#task.judged',
            actions: { type: 'noteFindings', params: output },
          },
          { guard: 'isEmpty', target: '#task.stuck', actions: 'noteEmptiness' },
          { target: after('inspecting') },
        ],
        onError,
      },
    },
    comparing: {
      tags: 'quiet',
      entry: 'nextStep',
      invoke: {
        id: 'compare',
        src: 'compare',
        input: ({ context }) => ({
          ...subject(context),
          agent: answerableAgent(context),
          hasPlea: hasPlea(context),
          conflicts: context.conflicts ?? [],
          message: context.message,
          // The hooks may have rewritten the message.
          wording: context.hooked === context.work?.commit ? undefined : wordingOf(context),
        }),
        onDone: { target: after('comparing'), actions: { type: 'noteComparison', params: output } },
        onError,
      },
    },
    hooking: {
      entry: 'nextStep',
      invoke: {
        id: 'runHooks',
        src: 'runHooks',
        input: ({ context }) => ({
          ...subject(context),
          workspace: scratchOf(context),
          wording: wordingOf(context),
          edits: context.edits,
        }),
        onDone: [
          { guard: { type: 'hooksRewrote', params: output }, target: firstGate, actions: noteHooks },
          { guard: endedAs('passed'), target: after('hooking'), actions: noteHooks },
          { guard: { type: 'refusalIsWaived', params: output }, target: after('hooking') },
          { guard: endedAs('failed'), target: '#task.judged', actions: noteHooks },
          { guard: endedAs('fault'), target: 'waiting', actions: noteHooks },
          { target: '#task.allocating' },
        ],
        onError,
      },
    },
    verifying: {
      tags: 'verifying',
      entry: 'nextStep',
      invoke: {
        ...checking(),
        onDone: [
          { guard: endedAs('passed'), target: after('verifying'), actions: noteVerdict },
          { guard: endedAs('failed'), target: 'checksFailed', actions: noteVerdict },
          gaveOut,
          { target: '#task.allocating' },
        ],
      },
    },
    ...edited,
    assessing: {
      tags: 'quiet',
      entry: 'nextStep',
      invoke: {
        id: 'assess',
        src: 'assess',
        input: ({ context }) => subject(context),
        onDone: { target: after('assessing'), actions: { type: 'noteAssessment', params: output } },
        onError,
      },
    },
    reviewing: {
      entry: 'nextStep',
      invoke: {
        id: 'review',
        src: 'review',
        input: ({ context }) => {
          const { policy, assessment, review: memory, assumptions, checkedBy, waived } = context;
          const { review, infraRetries } = present(policy);
          return {
            ...subject(context),
            assessment: present(assessment),
            policy: present(review),
            memory,
            assumptions,
            checkedBy,
            waived,
            infraRetries,
          };
        },
        onDone: [
          { guard: endedAs('passed'), target: after('reviewing'), actions: noteReview },
          { guard: endedAs('failed'), target: '#task.judged', actions: noteReview },
          { target: '#task.blocked', actions: [noteReview, { type: 'blameMissingVerdict', params: output }] },
        ],
      },
    },
    stepping: {
      tags: 'runsSteps',
      entry: 'nextStep',
      invoke: {
        ...runningSteps('accept'),
        onDone: [
          // The plan may have gained a step meanwhile.
          { guard: endedAs('passed'), target: 'steppingDue', actions: noteSteps },
          { guard: endedAs('failed'), target: '#task.judged', actions: [noteSteps, 'noteStepFinding'] },
          { ...gaveOut, actions: [noteSteps, gaveOut.actions] },
          { target: '#task.allocating', actions: noteSteps },
        ],
      },
    },
    approving: {
      tags: ['needsPerson', 'awaitsApproval'],
      on: {
        approve: { target: after('approving'), actions: 'noteApproval' },
        reject: [
          { guard: 'saysWhy', target: '#task.judged', actions: 'noteRejection' },
          { target: '#task.blocked', actions: 'blameRejection' },
        ],
      },
    },
    ...gateChoices,
    answering: { always: { target: '#task.answered', actions: 'noteAnswerToRound' } },
    landing: {
      tags: 'inMergeQueue',
      entry: 'nextStep',
      invoke: {
        id: 'land',
        src: 'land',
        input: ({ context }) => ({
          ...subject(context),
          workspace: scratchOf(context),
          infraRetries: present(context.policy).infraRetries,
        }),
        onDone: [
          { guard: endedAs('landed'), target: '#task.landed', actions: noteOutcome },
          { guard: endedAs('fault'), target: 'waiting', actions: noteOutcome },
          { guard: { type: 'mustYield', params: output }, target: 'yielding', actions: noteOutcome },
          { guard: endedAs('stopped'), target: '#task.allocating' },
          gaveOut,
          { guard: endedAs('conflicted'), target: 'conflicted', actions: noteOutcome },
          { target: 'checksFailed', actions: noteOutcome },
        ],
        onError,
      },
    },
    conflicted: { always: [{ guard: 'repairsInTurn', target: 'yielding' }, { target: '#task.judged' }] },
    yielding: {
      tags: 'yielding',
      entry: 'nextStep',
      invoke: {
        id: 'awaitTurn',
        src: 'awaitTurn',
        input: ({ context }) => ({ key: keyOf(context), turn: present(context.turn) }),
        onDone: [{ guard: 'hasFindings', target: '#task.judged' }, { target: 'landing' }],
        onError,
      },
    },
    checksFailed: { always: [{ guard: 'mayRemake', target: 'remaking' }, { target: '#task.judged' }] },
    // A check may have failed only because a `generated` file is outdated, even after a clean merge. So move the work
    // to the tip and run every generator. If that changes nothing, the findings stand.
    remaking: {
      initial: 'refreshing',
      states: {
        refreshing: refreshingFor('generating'),
        generating: {
          entry: 'nextStep',
          invoke: {
            id: 'regenerate',
            src: 'regenerate',
            input: ({ context }) => ({ ...subject(context), workspace: scratchOf(context), paths: [] }),
            onDone: [
              {
                guard: { type: 'changedWork', params: output },
                target: '#task.accepting.starting',
                actions: [noteRegeneration, 'noteRemaking', 'judgeAnew'],
              },
              { guard: endedAs('fault'), target: 'waiting', actions: noteRegeneration },
              { guard: endedAs('interrupted'), target: '#task.allocating', actions: 'beginJudging' },
              { target: '#task.judged', actions: 'noteRemaking' },
            ],
            onError,
          },
        },
        waiting: backingOffTo('refreshing'),
      },
    },
    waiting: backingOffTo('starting'),
    stopping: {
      tags: 'stopping',
      on: { halt: undefined },
      invoke: { ...stop, onDone: { target: '#task.halted', actions: noteOutcome } },
    },
  },
});
