import { z } from 'zod';
import { backoff } from '../fault.js';
import { denial, failure, halt, holds, work } from '../values.js';
import { ahead, verdict } from '../verdict.js';

/**
 * The run's own checks name their repository, unless it is the home one. A task's checks run in the task's repository.
 */
const repo = z.string().optional();

/** Another tree to run a task's checks on, made from its work and its base. */
export const variant = z.object({
  kind: z.enum(['asBefore', 'withoutChange', 'atEnd']),
  work,
  /** The checks `at: end` are run too. */
  withEnd: z.boolean().optional(),
  /** Steps of commands to leave out. */
  skipped: z.array(z.string()).optional(),
  ignoresCoverage: z.boolean().optional(),
});
export type Variant = z.infer<typeof variant>;

const checkRequest = z.discriminatedUnion('of', [
  /** The plan's checks, the task's own, and those that it could break. */
  z.object({ of: z.literal('task'), work, ahead: z.array(ahead), variant: variant.optional() }),
  z.object({ of: z.literal('base'), work, repo }),
  /** Every check that is not retired, on the branch's tip. */
  z.object({ of: z.literal('end'), repo }),
  /** The same checks, on what `finish` is about to deliver. It has the tasks that had landed by `tip`. */
  z.object({ of: z.literal('merge'), work, repo, tip: z.string().optional() }),
  /** The plan's first `count` checks on the branch's tip, without the pass cache. */
  z.object({ of: z.literal('tip'), count: z.number() }),
]);
export type CheckRequest = z.infer<typeof checkRequest>;

export const repoNamedIn = (request: CheckRequest) => ('repo' in request ? request.repo : undefined);

const chosenChecks = z.object({
  work,
  /** The id of the stored list. The list itself can be as long as the plan. */
  list: z.string(),
  size: z.number(),
  /** The key in the pass cache: a digest of the tree, the set-up and the list. */
  ledgerKey: z.string(),
  /** The check machine that already passed this, if the pass cache has one. */
  passedBy: z.string().nullable(),
  /** A digest of the plan's own checks and set-up, and the version of the functions that the list calls, if any. */
  terms: z.string().optional(),
  functions: z.string().optional(),
  /** The commands of this list that have failed on this tree before. */
  failedBefore: z.array(z.string()).optional(),
  /** The tip passed the plan's checks once, so their failure there now means that something else broke. */
  tipWasGood: z.boolean(),
  /** Someone else has committed on the branch since, which is then the likely cause. */
  tipIsForeign: z.boolean().optional(),
});
export type ChosenChecks = z.infer<typeof chosenChecks>;

/** One run of one check. */
export const evidence = z.object({
  command: z.string(),
  origin: z.enum(['plan', 'task', 'regression']),
  /** The task that the check belongs to. */
  owner: z.string().nullable(),
  covers: z.array(z.string()),
  retries: z.number(),
  tree: z.string(),
  exit: z.number().nullable(),
  at: z.number(),
  ms: z.number(),
  log: z.string(),
  failure: failure.nullable(),
  denials: z.array(denial).optional(),
});
export type Evidence = z.infer<typeof evidence>;

/** The regression checks that have passed. `owners` are the first few of their tasks. */
const regressions = z.object({ count: z.number(), ms: z.number(), owners: z.array(z.string()), hasMore: z.boolean() });
export type Regressions = z.infer<typeof regressions>;

export const checkContext = z.object({
  name: z.string(),
  step: z.number(),
  request: checkRequest,
  infraRetries: z.number(),
  chosen: chosenChecks.nullable(),
  holds,
  index: z.number(),
  /** Failures so far of the check at `index`. */
  failures: z.number(),
  /** The latest run only. The journal has the earlier ones. */
  evidence: evidence.nullable(),
  regressions: regressions.optional(),
  flaky: z.array(z.string()),
  backoff: backoff.nullable(),
  /** The tip failed too when it was last tried. */
  tipWasDown: z.boolean().default(false),
  halt: halt.nullable(),
  verdict: verdict.nullable(),
});
export type CheckContext = z.infer<typeof checkContext>;
