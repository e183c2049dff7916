import { z } from 'zod';
import { conversation } from '../clearance.js';
import { finding, severity } from '../finding.js';
import { halt, work } from '../values.js';

/** Fixed for the length of a cycle. */
export const reviewPolicy = z.object({
  by: z.array(z.string()),
  threshold: z.enum(['P0', 'P1', 'P2', 'P3', 'none']),
  skeptic: z.string().nullable(),
  critic: z.string().nullable(),
  /** `['auto']` picks them from the risk of the diff. */
  lenses: z.array(z.string()),
  continue: z.boolean(),
});
export type ReviewPolicy = z.infer<typeof reviewPolicy>;

/** Measurable facts about a change. */
export const assessment = z.object({
  /** Identifies the change, whatever its base. Reviews and approvals are bound to it. */
  patch: z.string(),
  files: z.number(),
  /** Lines added and removed, outside documentation. */
  lines: z.number(),
  /** Some of its paths that touch security, money, data or deployment. */
  sensitive: z.array(z.string()),
});
export type Assessment = z.infer<typeof assessment>;

/** A finding as one reviewer reported it. */
export const remark = z.object({
  id: z.string().optional(),
  severity,
  title: z.string(),
  detail: z.string(),
  file: z.string().optional(),
  line: z.number().optional(),
  /** Its file is in the commit or in the diff. */
  isPlaced: z.boolean(),
});
export type Remark = z.infer<typeof remark>;

export const answer = z.object({
  verdict: z.enum(['pass', 'fail']),
  findings: z.array(remark),
  earlier: z.array(z.object({ id: z.string(), status: z.enum(['fixed', 'open', 'withdrawn']) })),
  refutations: z.array(z.object({ id: z.string(), evidence: z.string() })),
  summary: z.string().optional(),
});
export type Answer = z.infer<typeof answer>;

/** The result from one reviewer, or from the skeptic or the critic. */
export const opinion = z.object({
  seat: z.string(),
  /** The agent that actually ran, which may be a fallback. */
  agent: z.string(),
  answer: answer.nullable(),
  /** Why there is no answer. `gaveOut` means that the retries for transient faults ran out. */
  absence: z.object({ kind: z.enum(['silent', 'gaveOut', 'stopped']), message: z.string() }).nullable(),
  conversation: conversation.nullable(),
});
export type Opinion = z.infer<typeof opinion>;

export const reviewFinding = finding.extend({
  /** The seats that raised it. */
  by: z.array(z.string()),
  isBlocking: z.boolean(),
  /** The skeptic's evidence against it. A refuted finding does not block. */
  refutation: z.string().optional(),
});
export type ReviewFinding = z.infer<typeof reviewFinding>;

/** What a task or a wave keeps from its last cycle, for the next. */
export const reviewMemory = z.object({
  /** How many cycles reached a verdict. `commit` and `patch` are what the last of them judged. */
  cycles: z.number(),
  commit: z.string().nullable(),
  patch: z.string().nullable(),
  open: z.array(reviewFinding),
  conversations: z.record(z.string(), conversation),
  /** Opinions from an incomplete cycle. They are reused, not paid for again, while the patch is the same. */
  unused: z.object({ patch: z.string(), opinions: z.array(opinion) }).nullable(),
  /** Gaps that the critic proposed and that nothing could confirm. */
  unverified: z.array(z.string()),
});
export type ReviewMemory = z.infer<typeof reviewMemory>;

export const reviewRequest = z.object({
  work,
  assessment,
  policy: reviewPolicy,
  memory: reviewMemory.nullable(),
  assumptions: z.array(z.string()),
  /** The check machine that passed this commit. */
  checkedBy: z.string().nullable(),
  waived: z.array(z.string()),
  infraRetries: z.number(),
});
export type ReviewRequest = z.infer<typeof reviewRequest>;

const reviewOutcome = z.object({
  kind: z.enum(['passed', 'failed', 'noVerdict', 'gaveOut', 'stopped']),
  message: z.string(),
  memory: reviewMemory,
});
export type ReviewOutcome = z.infer<typeof reviewOutcome>;

export const reviewContext = reviewRequest.extend({
  name: z.string(),
  step: z.number(),
  lenses: z.object({ chosen: z.array(z.string()), why: z.string() }),
  opinions: z.array(opinion),
  findings: z.array(reviewFinding),
  /** The status, after this cycle, of each finding that was open before it. */
  earlier: z.array(z.object({ id: z.string(), title: z.string(), status: z.enum(['fixed', 'open', 'withdrawn']) })),
  /** What the critic says the panel missed. Null if there is no critic, or it did not answer. */
  gaps: z
    .array(
      z.object({ id: z.string(), title: z.string(), is: z.enum(['merged', 'duplicate', 'rejected', 'unverified']) }),
    )
    .nullable(),
  halt: halt.nullable(),
  outcome: reviewOutcome.nullable(),
});
export type ReviewContext = z.infer<typeof reviewContext>;
