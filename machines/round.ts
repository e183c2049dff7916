import { z } from 'zod';
import { finding } from './finding.js';
import { work } from './values.js';

/** Where a follow-up starts: a commit of the pull request, and a change that is put on that first, and may conflict. */
export const ground = z.object({
  on: work,
  change: work.nullable(),
  /** The commit that the change comes from, which becomes a further parent. Without it, the change is the task's own. */
  merges: z.object({ name: z.string(), commit: z.string() }).optional(),
  /** Set if only these `generated` files conflict. `work` has the change, and needs them made anew. */
  outdated: z.object({ work, paths: z.array(z.string()) }).optional(),
});
export type Ground = z.infer<typeof ground>;

/** What ashore itself has found wrong with a pull request: a conflict, or a failure of the plan's checks. */
export const trouble = ground.extend({
  /** The same for as long as the pull request stays as it is, so that nobody is paid for it twice. */
  id: z.string(),
  findings: z.array(finding),
});
export type Trouble = z.infer<typeof trouble>;

/** What a person is needed for. `key` differs for each need. */
export const call = z.object({ key: z.string(), message: z.string(), remedy: z.string(), isQuestion: z.boolean() });
export type Call = z.infer<typeof call>;

/** One round of feedback on a pull request. */
export const round = ground.extend({
  /** The key of the delivery's step that began it. */
  key: z.string(),
  url: z.string().nullable(),
  /** The pull request's commit at that time. */
  head: z.string().nullable(),
  agent: z.string(),
  findings: z.array(finding),
  /** The ids of the comments, checks and troubles that it answers. */
  covers: z.array(z.string()),
  /** Set if the pull request has had all its rounds: their number. This one then waits for a person. */
  earlier: z.number().optional(),
  /** Set if it takes the place of a blocked round, and so waits for the same person. */
  held: call.optional(),
  /** What ashore has replied so far. */
  replies: z.array(z.string()),
});
export type Round = z.infer<typeof round>;

/** What rounds have come to, until that is pushed and replied. */
export const answer = z.object({
  key: z.string(),
  covers: z.array(z.string()),
  words: z.array(z.string()),
  /**
   * Null if nothing was changed, and once it is pushed. `by` is the check machine that passed its tree, and `over` the
   * pull request's commit that it builds on.
   */
  work: work.extend({ by: z.string().nullable(), over: z.string().nullable() }).nullable(),
  pushed: z.string().optional(),
});
export type Answer = z.infer<typeof answer>;

/**
 * Where a round stands. `postponed`: it has not begun, since the engine is stopping. `dropped`: it has ended with no
 * answer, and what it `covers` is not taken up again.
 * `wasGranted`: a person allowed it after the last round, and so allowed as many again.
 */
export type Progress =
  | { kind: 'postponed' }
  | { kind: 'working' }
  | { kind: 'stuck'; call: Call }
  | { kind: 'answered'; answer: Answer; wasGranted: boolean }
  | { kind: 'dropped'; covers: string[]; held?: Call };
