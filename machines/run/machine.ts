import { assign, setup } from 'xstate';
import { inRepo } from '../../plan/repositories.js';
import { effects, type Tally } from '../effects.js';
import { sources } from '../finding-sources.js';
import { keyOf, runName } from '../keys.js';
import { endedAs, narrow, output } from '../params.js';
import { present } from '../present.js';
import type { Reason, Work } from '../values.js';
import type { Verdict } from '../verdict.js';
import { allRepos, baseIn, nextOf, type RunContext, unstarted, withBase } from './context.js';

const places = {
  base: {
    name: (repo: string | null) => `the base${inRepo(repo)}, before any task`,
    remedy:
      'Fix the base or the check, then: ashore run. If the tasks are meant to make it pass, set "baseMayFail: true".',
  },
  tip: {
    name: (repo: string | null) => `the branch's final tip${inRepo(repo)}`,
    remedy: 'Add a task that fixes it, or one that "supersedes" its owner, or correct the check. Then: ashore run',
  },
};

function reasonOf(verdict: Verdict, on: keyof typeof places, { repo }: RunContext): Reason {
  const [name, remedy] = [places[on].name(repo), places[on].remedy];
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

const keyed = ({ context }: { context: RunContext }) => ({ key: keyOf(context), repo: context.repo ?? undefined });

const resume = [
  { guard: 'bringsRepo', target: 'starting', actions: 'resume' },
  { target: 'running', actions: 'resume' },
] as const;

/**
 * The run as a whole. Which tasks are ready is derived from the tasks, so this snapshot does not grow with the plan. An
 * error in one of its effects ends the engine, and the next engine repeats the effect.
 */
export const runMachine = setup({
  types: {} as {
    context: RunContext;
    input: { policy: RunContext['policy']; step?: number };
    events:
      | { type: 'resume'; policy: RunContext['policy'] }
      | { type: 'reposChanged' }
      | { type: 'reconcile'; repo?: string; base?: Work };
  },
  actors: effects('resolveBase', 'createBranch', 'check', 'schedule'),
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    baseMayFail: ({ context: { policy, repo } }) =>
      (policy.repos.find(({ name }) => name === repo) ?? policy).baseMayFail,
    bringsRepo: ({ context, event }) => unstarted({ ...context, policy: narrow(event, 'resume').policy }).length > 0,
    hasNextBase: ({ context }) => nextOf(unstarted(context), context) !== undefined,
    hasNextTip: ({ context }) => nextOf(allRepos(context), context) !== undefined,
    someLackBranch: ({ context }) => unstarted(context).length > 0,
    someAreBlocked: (_, tally: Tally) => tally.blocked > 0,
    someAreUnfinished: (_, tally: Tally) => tally.unfinished > 0,
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    resume: assign(({ event }) => ({ policy: narrow(event, 'resume').policy, reason: null })),
    reconcile: assign(({ context, event }) => {
      const { repo, base } = narrow(event, 'reconcile');
      return base ? { ...withBase(context, repo, base), reason: null } : {};
    }),
    turnToUnstarted: assign({ repo: ({ context }) => unstarted(context)[0] ?? null }),
    turnToNextBase: assign({ repo: ({ context }) => nextOf(unstarted(context), context) ?? null }),
    turnToHome: assign({ repo: null }),
    turnToNextTip: assign({ repo: ({ context }) => nextOf(allRepos(context), context) ?? null }),
    noteBase: assign(({ context }, base: Work) => withBase(context, context.repo, base)),
    noteBranch: assign({ started: ({ context }) => [...context.started, context.repo] }),
    blameBase: assign(({ context }, verdict: Verdict) => ({ reason: reasonOf(verdict, 'base', context) })),
    blameTip: assign(({ context }, verdict: Verdict) => ({ reason: reasonOf(verdict, 'tip', context) })),
  },
}).createMachine({
  id: 'run',
  context: ({ input }) => ({
    name: runName,
    step: input.step ?? 0,
    policy: input.policy,
    base: null,
    bases: {},
    started: [],
    repo: null,
    reason: null,
  }),
  initial: 'starting',
  // Both come before any effect has been resumed. From `waiting`, the tasks are counted and the tip is checked anew.
  on: {
    reconcile: { target: '.waiting', actions: 'reconcile' },
    // Taking a step orphans the check that was running, and recovery then deletes that.
    reposChanged: { target: '.waiting', actions: 'nextStep' },
  },
  states: {
    // Every base is checked before any branch is made, so that a refusal leaves nothing behind in any repository.
    starting: {
      tags: 'starting',
      entry: 'turnToUnstarted',
      initial: 'resolving',
      states: {
        resolving: {
          entry: 'nextStep',
          invoke: {
            id: 'resolveBase',
            src: 'resolveBase',
            input: keyed,
            onDone: [
              { guard: 'baseMayFail', target: 'checked', actions: { type: 'noteBase', params: output } },
              { target: 'checking', actions: { type: 'noteBase', params: output } },
            ],
          },
        },
        checking: {
          tags: 'checksBase',
          entry: 'nextStep',
          invoke: {
            id: 'check',
            src: 'check',
            input: ({ context }) => ({
              key: keyOf(context),
              request: { of: 'base', work: present(baseIn(context, context.repo)), repo: context.repo ?? undefined },
              infraRetries: context.policy.infraRetries,
            }),
            onDone: [
              { guard: endedAs('passed'), target: 'checked' },
              { target: 'refused', actions: { type: 'blameBase', params: output } },
            ],
          },
        },
        checked: {
          always: [{ guard: 'hasNextBase', target: 'resolving', actions: 'turnToNextBase' }, { target: 'branched' }],
        },
        // There is no branch yet, so the next try starts from the base as it is by then.
        refused: {
          tags: ['atRest', 'refused'],
          on: {
            resume: [
              { guard: 'bringsRepo', target: 'resolving', actions: ['resume', 'turnToUnstarted'] },
              { target: '#run.running', actions: 'resume' },
            ],
          },
        },
        branching: {
          entry: 'nextStep',
          invoke: {
            id: 'createBranch',
            src: 'createBranch',
            input: ({ context }) => ({ ...keyed({ context }), commit: present(baseIn(context, context.repo)).commit }),
            onDone: { target: 'branched', actions: 'noteBranch' },
          },
        },
        branched: {
          always: [
            { guard: 'someLackBranch', target: 'branching', actions: 'turnToUnstarted' },
            { target: '#run.running' },
          ],
        },
      },
    },
    running: {
      tags: 'scheduling',
      entry: 'turnToHome',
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
      tags: 'checksTip',
      entry: 'nextStep',
      invoke: {
        id: 'check',
        src: 'check',
        input: ({ context }) => ({
          key: keyOf(context),
          request: { of: 'end', repo: context.repo ?? undefined },
          infraRetries: context.policy.infraRetries,
        }),
        onDone: [
          { guard: endedAs('passed'), target: 'checked' },
          { target: 'blocked', actions: { type: 'blameTip', params: output } },
        ],
      },
    },
    checked: { always: [{ guard: 'hasNextTip', target: 'checking', actions: 'turnToNextTip' }, { target: 'done' }] },
    waiting: { tags: 'atRest', on: { resume } },
    blocked: { tags: ['atRest', 'blocked'], on: { resume } },
    done: { tags: ['atRest', 'done'], on: { resume } },
  },
});
