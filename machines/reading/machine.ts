import { inWorkspace, sleep, stop } from '../invokes.js';
import { idOf, ownerOf } from '../keys.js';
import { endedAs, error, output } from '../params.js';
import { present } from '../present.js';
import type { Consultation, ReadingContext } from './context.js';
import { newReading, readingSetup } from './setup.js';

const choiceOf = ({ context }: { context: ReadingContext }) => ({
  agent: context.commission.agent,
  by: 'the plan',
  task: ownerOf(context.name),
});

const readerEnded = (as: Consultation['outcome']['kind']) =>
  ({
    type: 'readerEnded',
    params: ({ event }: { event: { output: Consultation } }) => ({ consultation: event.output, as }),
  }) as const;

const onError = { target: '#reading.waiting', actions: { type: 'noteError', params: error } } as const;
const noteClearance = { type: 'noteClearance', params: output } as const;
const noteConsultation = { type: 'noteConsultation', params: output } as const;

/** One reviewer, skeptic or critic on one commit. It has a snapshot of its own, so a crash repeats none that is done. */
export const readingMachine = readingSetup.createMachine({
  id: 'reading',
  context: ({ input }) => newReading(input),
  output: ({ context }) => present(context.opinion),
  initial: 'queued',
  on: { halt: { target: '.stopping', actions: 'noteHalt' } },
  states: {
    queued: {
      invoke: {
        id: 'acquire',
        src: 'acquire',
        input: ({ context }) => ({
          holder: idOf('reading', context.name),
          has: context.holds,
          workspace: 'check',
          isExtra: true,
          seat: false,
          locks: [],
        }),
      },
      on: { granted: { target: 'preparing', actions: 'hold' } },
    },
    // Every try gets the commit anew, which is also what drops a reviewer's edits.
    preparing: {
      entry: 'nextStep',
      invoke: {
        id: 'prepare',
        src: 'prepare',
        input: ({ context }) => ({ ...inWorkspace(context), work: context.commission.work, resume: false }),
        onDone: [
          { guard: endedAs('ready'), target: 'clearing' },
          { guard: endedAs('interrupted'), target: 'queued' },
          { target: 'waiting', actions: { type: 'noteSetback', params: output } },
        ],
        onError,
      },
    },
    clearing: {
      invoke: {
        id: 'clear',
        src: 'clear',
        input: choiceOf,
        onDone: [
          { guard: endedAs('go'), target: 'running', actions: noteClearance },
          { target: 'heldUp', actions: noteClearance },
        ],
      },
    },
    running: {
      tags: 'runsJob',
      entry: 'nextStep',
      // The job's result is awaited even after a stop, so that its spend is counted and its answer is kept.
      initial: 'attending',
      states: {
        attending: { on: { halt: { target: 'stopping', actions: 'noteHalt' } } },
        stopping: { on: { halt: undefined }, invoke: stop },
      },
      invoke: {
        id: 'consult',
        src: 'consult',
        input: ({ context }) => ({
          ...context.commission,
          ...inWorkspace(context),
          agent: present(context.agent).agent,
          lastSilence: context.silences.at(-1) ?? null,
        }),
        onDone: [
          { guard: readerEnded('answered'), target: 'answered', actions: noteConsultation },
          { guard: 'isHalted', target: 'stopped', actions: noteConsultation },
          { guard: readerEnded('silent'), target: 'unanswered', actions: noteConsultation },
          { guard: readerEnded('fault'), target: 'waiting', actions: noteConsultation },
          { target: 'queued', actions: noteConsultation },
        ],
        onError: [{ guard: 'isHalted', target: 'stopped' }, onError],
      },
    },
    unanswered: { always: [{ guard: 'outOfTries', target: 'silent' }, { target: 'queued' }] },
    heldUp: {
      tags: 'heldUp',
      entry: 'release',
      invoke: {
        id: 'awaitClearance',
        src: 'awaitClearance',
        input: ({ context }) => ({ choice: choiceOf({ context }), holdUp: context.holdUp }),
        onDone: 'queued',
      },
    },
    waiting: {
      tags: 'backingOff',
      entry: 'release',
      always: { guard: 'outOfRetries', target: 'gaveOut' },
      invoke: { ...sleep, onDone: 'queued' },
    },
    stopping: {
      on: { halt: undefined },
      invoke: { ...stop, onDone: 'stopped' },
    },
    answered: { type: 'final', entry: 'release' },
    silent: { type: 'final', entry: ['release', { type: 'noteAbsence', params: 'silent' }] },
    gaveOut: { type: 'final', entry: ['release', { type: 'noteAbsence', params: 'gaveOut' }] },
    stopped: { type: 'final', entry: ['release', { type: 'noteAbsence', params: 'stopped' }] },
  },
});
