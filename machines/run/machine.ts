import { assign, setup } from 'xstate';
import { effect, present, type Tally } from '../effects.js';
import { sources } from '../finding.js';
import { keyOf, runName } from '../keys.js';
import { endedAs, output } from '../params.js';
import type { Reason, Work } from '../values.js';
import type { Verdict } from '../verdict.js';
import type { RunContext } from './context.js';

const places = {
  base: {
    name: 'the base, before any task',
    remedy:
      'Fix the base or the check, then: ashore run. If the tasks are meant to make it pass, set "baseMayFail: true".',
  },
  tip: {
    name: "the branch's final tip",
    remedy: 'Add a task that fixes it, or one that "supersedes" its owner, or correct the check. Then: ashore run',
  },
};

function reasonOf(verdict: Verdict, on: keyof typeof places): Reason {
  const { name, remedy } = places[on];
  const [finding] = verdict.kind === 'failed' ? verdict.findings : [];
  if (finding) {
    return {
      kind: sources[finding.source].reason,
      message: `${finding.title} on ${name}`,
      evidence: finding.evidence,
      remedy,
    };
  }
  const cause = verdict.kind === 'gaveOut' ? verdict.message : 'they were stopped';
  return { kind: 'infrastructure', message: `the checks could not run on ${name}: ${cause}`, remedy: 'ashore run' };
}

const keyed = ({ context }: { context: RunContext }) => ({ key: keyOf(context) });

/**
 * The run as a whole. Which tasks are ready is derived from the tasks, so this snapshot does not grow with the plan.
 * An error in one of its effects is not one task's trouble: it ends the engine, and the next one repeats the effect.
 */
export const runMachine = setup({
  types: {} as {
    context: RunContext;
    input: { policy: RunContext['policy']; step?: number };
    events: { type: 'resume'; policy: RunContext['policy'] };
  },
  actors: {
    resolveBase: effect('resolveBase'),
    createBranch: effect('createBranch'),
    check: effect('check'),
    schedule: effect('schedule'),
  },
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    baseMayFail: ({ context }) => context.policy.baseMayFail,
    someAreBlocked: (_, tally: Tally) => tally.blocked > 0,
    someAreUnfinished: (_, tally: Tally) => tally.unfinished > 0,
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    resume: assign(({ event }) => ({ policy: event.policy, reason: null })),
    noteBase: assign((_, base: Work) => ({ base })),
    blameBase: assign((_, verdict: Verdict) => ({ reason: reasonOf(verdict, 'base') })),
    blameTip: assign((_, verdict: Verdict) => ({ reason: reasonOf(verdict, 'tip') })),
  },
}).createMachine({
  id: 'run',
  context: ({ input }) => ({ name: runName, step: input.step ?? 0, policy: input.policy, base: null, reason: null }),
  initial: 'starting',
  states: {
    starting: {
      initial: 'resolving',
      states: {
        resolving: {
          entry: 'nextStep',
          invoke: {
            id: 'resolveBase',
            src: 'resolveBase',
            input: keyed,
            onDone: [
              { guard: 'baseMayFail', target: 'branching', actions: { type: 'noteBase', params: output } },
              { target: 'checking', actions: { type: 'noteBase', params: output } },
            ],
          },
        },
        checking: {
          entry: 'nextStep',
          invoke: {
            id: 'check',
            src: 'check',
            input: ({ context }) => ({
              key: keyOf(context),
              request: { of: 'base', work: present(context.base) },
              infraRetries: context.policy.infraRetries,
            }),
            onDone: [
              { guard: endedAs('passed'), target: 'branching' },
              { target: 'refused', actions: { type: 'blameBase', params: output } },
            ],
          },
        },
        // There is no branch yet, so the next try starts from the base as it is by then.
        refused: { on: { resume: { target: 'resolving', actions: 'resume' } } },
        branching: {
          entry: 'nextStep',
          invoke: {
            id: 'createBranch',
            src: 'createBranch',
            input: ({ context }) => ({ key: keyOf(context), commit: present(context.base).commit }),
            onDone: '#run.running',
          },
        },
      },
    },
    running: {
      invoke: {
        id: 'schedule',
        src: 'schedule',
        input: keyed,
        onDone: [
          { guard: { type: 'someAreBlocked', params: output }, target: 'blocked' },
          { guard: { type: 'someAreUnfinished', params: output }, target: 'waiting' },
          { target: 'checking' },
        ],
      },
    },
    checking: {
      entry: 'nextStep',
      invoke: {
        id: 'check',
        src: 'check',
        input: ({ context }) => ({
          key: keyOf(context),
          request: { of: 'end' },
          infraRetries: context.policy.infraRetries,
        }),
        onDone: [
          { guard: endedAs('passed'), target: 'done' },
          { target: 'blocked', actions: { type: 'blameTip', params: output } },
        ],
      },
    },
    waiting: { on: { resume: { target: 'running', actions: 'resume' } } },
    blocked: { on: { resume: { target: 'running', actions: 'resume' } } },
    done: { on: { resume: { target: 'running', actions: 'resume' } } },
  },
});
