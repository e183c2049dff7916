import { stop } from '../invokes.js';
import { keyOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { present } from '../present.js';
import type { LandingContext } from './context.js';
import { landingSetup, newLanding } from './setup.js';

const keyed = ({ context }: { context: LandingContext }) => ({ key: keyOf(context) });
const onError = { target: '#landing.stopped', actions: { type: 'noteError', params: error } } as const;
const noteAdvance = { type: 'noteAdvance', params: output } as const;

/** One task's place in the merge queue. Its candidate is checked on top of the candidates ahead of it. */
export const landingMachine = landingSetup.createMachine({
  id: 'landing',
  context: ({ input }) => newLanding(input),
  output: ({ context }) => present(context.outcome),
  initial: 'queued',
  on: {
    halt: { target: '.stopping', actions: 'noteHalt' },
    outdated: { target: '.stopping', actions: 'withdraw' },
  },
  states: {
    queued: {
      tags: ['queued', 'keepsPlace'],
      entry: 'startOver',
      on: { placed: { target: 'merging', actions: 'takePlace' }, outdated: undefined },
    },
    merging: {
      entry: 'nextStep',
      invoke: {
        id: 'rebase',
        src: 'rebase',
        input: ({ context }) => ({
          key: keyOf(context),
          work: context.work,
          onto: present(context.place).onto,
          isBase: context.isBase,
        }),
        onDone: { target: 'built', actions: { type: 'noteMerge', params: output } },
        onError,
      },
    },
    built: {
      always: [
        { guard: 'wasSetBack', target: 'stopped' },
        { guard: 'hasConflicted', target: 'inLine' },
        { guard: 'onlyJoinsHistories', target: 'inLine', actions: 'waveThrough' },
        { guard: 'hasCandidate', target: 'checking' },
        { target: 'regenerating' },
      ],
    },
    regenerating: {
      entry: 'nextStep',
      invoke: {
        id: 'regenerate',
        src: 'regenerate',
        input: ({ context }) => {
          const { work, stale } = present(context.merged);
          return { key: keyOf(context), workspace: context.workspace, work, paths: stale };
        },
        onDone: { target: 'built', actions: { type: 'noteRegeneration', params: output } },
        onError,
      },
    },
    checking: {
      entry: 'nextStep',
      invoke: {
        id: 'check',
        src: 'check',
        input: ({ context }) => ({
          key: keyOf(context),
          request: context.isBase
            ? { of: 'base', work: present(context.candidate) }
            : { of: 'task', work: present(context.candidate), ahead: present(context.place).ahead },
          infraRetries: context.infraRetries,
        }),
        onDone: { target: 'inLine', actions: { type: 'noteVerdict', params: output } },
        onError,
      },
    },
    // A failure or a conflict waits its turn too: it may be the fault of a candidate ahead that never lands.
    inLine: {
      tags: 'inLine',
      always: { guard: 'wasSetBack', target: 'stopped' },
      on: { turn: [{ guard: 'hasPassed', target: 'advancing' }, { target: 'confirming' }] },
    },
    confirming: {
      entry: 'nextStep',
      invoke: {
        id: 'readTip',
        src: 'readTip',
        input: keyed,
        onDone: [
          { guard: { type: 'tipHasMoved', params: output }, target: 'queued' },
          { guard: 'hasFailed', target: 'failed' },
          { target: 'conflicted' },
        ],
        onError,
      },
    },
    // Nothing interrupts this state, and it has no way out for an error. While it is unknown whether the branch
    // moved, the only safe thing is to ask again, which the next engine does.
    advancing: {
      tags: ['keepsPlace', 'advancing'],
      entry: 'nextStep',
      on: { halt: undefined, outdated: undefined },
      invoke: {
        id: 'advance',
        src: 'advance',
        input: ({ context }) => ({ key: keyOf(context), candidate: present(context.candidate) }),
        onDone: [
          { guard: endedAs('landed'), target: 'landed', actions: noteAdvance },
          { guard: endedAs('moved'), target: 'queued', actions: noteAdvance },
          { guard: endedAs('checkedOut'), target: 'checkedOut', actions: noteAdvance },
          { target: 'stopped', actions: noteAdvance },
        ],
      },
    },
    checkedOut: {
      tags: 'checkedOut',
      invoke: { id: 'awaitBranchFree', src: 'awaitBranchFree', input: keyed, onDone: 'advancing', onError },
    },
    stopping: {
      tags: 'keepsPlace',
      on: { halt: [{ guard: 'wasOnlyOutdated', actions: 'noteHalt' }, {}], outdated: undefined },
      invoke: { ...stop, onDone: [{ guard: 'wasOnlyOutdated', target: 'queued' }, { target: 'stopped' }] },
    },
    landed: { tags: 'landed', type: 'final' },
    conflicted: { type: 'final' },
    failed: { type: 'final' },
    stopped: { type: 'final' },
  },
});
