import { assign, setup } from 'xstate';
import { type Advanced, effects, type OutputOf, type Rebased } from '../effects.js';
import { faultOf } from '../fault.js';
import { findingOf } from '../finding.js';
import { narrow } from '../params.js';
import { present } from '../present.js';
import { isSyncName } from '../task/sync.js';
import type { Halt, Work } from '../values.js';
import type { Verdict } from '../verdict.js';
import type { LandingContext, LandingOutcome, LandingRequest, Place } from './context.js';

type LandingInput = LandingRequest & { name: string; ticket: number };

/** The first three come from the merge queue. */
export type LandingEvent =
  { type: 'placed'; place: Place } | { type: 'outdated' } | { type: 'turn' } | { type: 'halt'; halt: Halt };

const unbuilt = { place: null, merged: null, candidate: null, outcome: null, halt: null };

export const newLanding = (input: LandingInput): LandingContext => ({
  ...input,
  step: 0,
  checkedOutAt: null,
  ...unbuilt,
});

function afterMerging({ work, conflicts, stale }: Rebased): Partial<LandingContext> {
  const merged = { work, stale };
  if (conflicts.length > 0) return { merged, outcome: { kind: 'conflicted', findings: conflicts } };
  return { merged, candidate: stale.length === 0 ? work : null };
}

function afterRegenerating(context: LandingContext, result: OutputOf<'regenerate'>): Partial<LandingContext> {
  switch (result.kind) {
    case 'made':
      return { candidate: result.work };
    case 'failed':
      return {
        outcome: { kind: 'conflicted', findings: [findingOf('conflict', context.work.commit, result.failure)] },
      };
    case 'fault':
      return { outcome: result };
    case 'interrupted':
      return { outcome: { kind: 'stopped' } };
  }
}

const outcomeOf = (verdict: Verdict, candidate: Work): LandingOutcome =>
  verdict.kind === 'passed' ? { ...verdict, kind: 'landed', commit: candidate.commit } : verdict;

export const landingSetup = setup({
  types: {} as { context: LandingContext; input: LandingInput; events: LandingEvent; output: LandingOutcome },
  actors: effects('rebase', 'regenerate', 'check', 'readTip', 'advance', 'awaitBranchFree', 'stop'),
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    /** The base brings no change, so this tree is on the branch already or lands just before it. */
    onlyJoinsHistories: ({ context: { name, isBase, candidate } }) =>
      (isBase || isSyncName(name)) && candidate !== null && candidate.tree === candidate.baseTree,
    hasCandidate: ({ context }) => context.candidate !== null,
    hasPassed: ({ context }) => context.outcome?.kind === 'landed',
    hasFailed: ({ context }) => context.outcome?.kind === 'failed',
    hasConflicted: ({ context }) => context.outcome?.kind === 'conflicted',
    wasSetBack: ({ context }) => ['fault', 'gaveOut', 'stopped'].includes(context.outcome?.kind ?? ''),
    tipHasMoved: ({ context }, tip: Work) => tip.commit !== present(context.merged).work.base,
    wasOnlyOutdated: ({ context }) => context.halt?.kind === 'outdated',
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    startOver: assign(unbuilt),
    takePlace: assign(({ event }) => ({ place: narrow(event, 'placed').place })),
    noteHalt: assign(({ event }) => ({
      halt: narrow(event, 'halt').halt,
      candidate: null,
      outcome: { kind: 'stopped' as const },
    })),
    withdraw: assign({
      halt: { kind: 'outdated', by: 'the merge queue', why: 'a candidate ahead of this one changed' },
      candidate: null,
      outcome: null,
    }),
    noteMerge: assign((_, rebased: Rebased) => afterMerging(rebased)),
    noteRegeneration: assign(({ context }, result: OutputOf<'regenerate'>) => afterRegenerating(context, result)),
    noteVerdict: assign(({ context }, verdict: Verdict) => ({
      outcome: outcomeOf(verdict, present(context.candidate)),
    })),
    waveThrough: assign(({ context }) => ({
      outcome: outcomeOf({ kind: 'passed', by: null, flaky: [] }, present(context.candidate)),
    })),
    noteAdvance: assign((_, result: Advanced) => {
      if (result.kind === 'fault') return { outcome: result };
      return { checkedOutAt: result.kind === 'checkedOut' ? result.path : null };
    }),
    noteError: assign((_, error: unknown) => ({ outcome: { kind: 'fault' as const, fault: faultOf(error) } })),
  },
});
