import { z } from 'zod';

/** A commit and the one that it is measured from. Before there is any work, the two are the same. */
export const work = z.object({
  commit: z.string(),
  tree: z.string(),
  base: z.string(),
  baseTree: z.string(),
  /** The commit undoes its task. */
  isRevert: z.boolean().optional(),
});
export type Work = z.infer<typeof work>;

/** What a machine has the sole use of. A machine holds a thing only by naming it in its snapshot. */
export const holds = z.object({ workspace: z.string().nullable(), seat: z.boolean(), locks: z.array(z.string()) });
export type Holds = z.infer<typeof holds>;
export const nothingHeld: Holds = { workspace: null, seat: false, locks: [] };

/** Who asked for work to stop, and why. */
export const halt = z.object({
  kind: z.enum(['cancel', 'skip', 'stop', 'steer', 'outdated', 'inputs-changed', 'damaged']),
  by: z.string(),
  why: z.string(),
});
export type Halt = z.infer<typeof halt>;

export interface Usage {
  usd: number;
  tokens: number;
  /** Agent jobs that reported no price. */
  unpriced: number;
  /** How much of `usd` ashore priced from tokens, or is what a subscription's use would have cost. */
  estimated?: number;
}

/** Why a forge or a remote cannot be used for now. */
export const outageKinds = ['network', 'rate-limit', 'login'] as const;
export type OutageKind = (typeof outageKinds)[number];

const reasonKinds = [
  'executor-failed',
  'gave-up',
  'no-changes',
  'out-of-scope',
  'tests-weakened',
  'tests-changed',
  'secret',
  'stray-files',
  'verify-failed',
  'regression',
  'conflict',
  'review-failed',
  'no-verdict',
  'step-failed',
  'timeout',
  'stalled',
  'setup-failed',
  'infrastructure',
  'inputs-changed',
  'damaged',
  'cancelled',
  'rejected',
  'reverted',
] as const;

/** Why something is blocked, and what to type next. */
export const reason = z.object({
  kind: z.enum(reasonKinds),
  message: z.string(),
  remedy: z.string(),
  evidence: z.string().optional(),
});
export type Reason = z.infer<typeof reason>;

/** What went wrong with a job: a sentence, the useful end of its output, and where the rest is. */
export const failure = z.object({ title: z.string(), evidence: z.string(), log: z.string().optional() });
export type Failure = z.infer<typeof failure>;

/** Something that a job's sandbox kept from it, and the line of the plan that would allow it. */
export const denial = z.object({ what: z.string(), allow: z.string() });
export type Denial = z.infer<typeof denial>;
