import { assign, setup } from 'xstate';
import { acquire, type Granted } from '../acquire.js';
import { type CheckResult, effects, type OutputOf } from '../effects.js';
import { backOff, type Fault, faultOf, isOutOfRetries } from '../fault.js';
import { findingOf } from '../finding.js';
import { narrow } from '../params.js';
import { present } from '../present.js';
import { type Halt, nothingHeld } from '../values.js';
import type { Verdict } from '../verdict.js';
import type { CheckContext, ChosenChecks, Evidence, Regressions } from './context.js';

type CheckInput = Pick<CheckContext, 'name' | 'request' | 'infraRetries'>;
type CheckEvent = Granted | { type: 'halt'; halt: Halt };

export const newCheck = (input: CheckInput): CheckContext => ({
  ...input,
  step: 0,
  chosen: null,
  holds: nothingHeld,
  index: 0,
  failures: 0,
  evidence: null,
  flaky: [],
  backoff: null,
  tipWasDown: false,
  halt: null,
  verdict: null,
});

const faulted = (context: CheckContext, fault: Fault) => ({ backoff: backOff(context.backoff, fault) });

function afterPreparing(context: CheckContext, result: OutputOf<'prepare'>): Partial<CheckContext> {
  if (result.kind === 'fault') return faulted(context, result.fault);
  if (result.kind !== 'failed') return {};
  return {
    verdict: { kind: 'failed', findings: [findingOf('check', present(context.chosen).work.commit, result.failure)] },
  };
}

const mostOwnersNamed = 5;

function counted(before: Regressions | undefined, { ms, owner }: Evidence): Regressions {
  const owners = [...new Set([...(before?.owners ?? []), ...(owner === null ? [] : [owner])])];
  return {
    count: (before?.count ?? 0) + 1,
    ms: (before?.ms ?? 0) + ms,
    owners: owners.slice(0, mostOwnersNamed),
    hasMore: before?.hasMore === true || owners.length > mostOwnersNamed,
  };
}

function afterRunning(context: CheckContext, result: CheckResult): Partial<CheckContext> {
  if (result.kind === 'fault') return faulted(context, result.fault);
  if (result.kind === 'interrupted') return {};
  const { evidence } = result;
  const holds = { ...context.holds, locks: [] };
  if (!evidence.failure) {
    const hasFailed = context.failures > 0 || context.chosen?.failedBefore?.includes(evidence.command);
    const flaky = hasFailed ? [...context.flaky, evidence.command].slice(-20) : context.flaky;
    const regressions = evidence.origin === 'regression' ? counted(context.regressions, evidence) : context.regressions;
    return { holds, evidence, regressions, flaky, index: context.index + 1, failures: 0 };
  }
  if (context.failures < evidence.retries) return { holds, evidence, failures: context.failures + 1 };
  const source = evidence.origin === 'regression' ? 'regression' : 'check';
  const findings = [findingOf(source, present(context.chosen).work.commit, evidence.failure)];
  return { holds, evidence, verdict: { kind: 'failed', findings } };
}

export const checkSetup = setup({
  types: {} as { context: CheckContext; input: CheckInput; events: CheckEvent; output: Verdict },
  actors: { acquire, ...effects('chooseChecks', 'prepare', 'runCheck', 'check', 'sleep', 'stop') },
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    nothingToRun: (_, chosen: ChosenChecks) => chosen.size === 0 || chosen.passedBy !== null,
    allPassed: ({ context }) => context.index >= present(context.chosen).size,
    hasFailed: ({ context }) => context.verdict?.kind === 'failed',
    /** `setup` or one of the plan's own checks failed, so the cause may lie outside the task's change. */
    mayNotBeTheTask: ({ context: { verdict, request, chosen, evidence } }) =>
      verdict?.kind === 'failed' &&
      request.of === 'task' &&
      (request.variant?.kind ?? 'asBefore') === 'asBefore' &&
      present(chosen).tipWasGood &&
      (evidence?.origin ?? 'plan') === 'plan',
    tipHasRecovered: ({ context }, verdict: Verdict) => verdict.kind === 'passed' && context.tipWasDown,
    outOfRetries: ({ context }) => isOutOfRetries(present(context.backoff), context.infraRetries),
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    startOver: assign({
      holds: nothingHeld,
      index: 0,
      failures: 0,
      evidence: null,
      regressions: undefined,
      flaky: [],
      verdict: null,
    }),
    release: assign({ holds: nothingHeld }),
    hold: assign(({ event }) => ({ holds: narrow(event, 'granted').holds })),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'halt').halt })),
    noteChoice: assign((_, chosen: ChosenChecks) => ({ chosen })),
    notePreparation: assign(({ context }, result: OutputOf<'prepare'>) => afterPreparing(context, result)),
    noteResult: assign(({ context }, result: CheckResult) => afterRunning(context, result)),
    noteError: assign(({ context }, error: unknown) => faulted(context, faultOf(error))),
    blameSurroundings: assign(({ context }) => {
      const [finding] = context.verdict?.kind === 'failed' ? context.verdict.findings : [];
      const at = context.evidence ? context.evidence.at + context.evidence.ms : (context.backoff?.until ?? 0);
      return {
        verdict: null,
        tipWasDown: true,
        ...faulted(context, {
          message: `${finding?.title}, and so it does on the branch's tip${context.chosen?.tipIsForeign ? ', which ashore did not make' : ''}`,
          at,
        }),
      };
    }),
    noteRecovery: assign({ tipWasDown: false }),
    pass: assign(({ context: { chosen, name, flaky } }) => {
      const { passedBy, size } = present(chosen);
      return { verdict: { kind: 'passed' as const, by: passedBy ?? (size > 0 ? name : null), flaky } };
    }),
    giveOut: assign(({ context }) => ({
      verdict: { kind: 'gaveOut' as const, message: present(context.backoff).message },
    })),
    standDown: assign({ verdict: { kind: 'stopped' } }),
  },
});
