import { z } from 'zod';
import { type Conversation, choice, conversation, holdUp } from '../clearance.js';
import type { AgentSetback, Spend } from '../execution.js';
import { backoff } from '../fault.js';
import { type Answer, opinion, reviewFinding, reviewPolicy } from '../review/context.js';
import { halt, holds, work } from '../values.js';

/** What one reviewer, skeptic or critic is asked to do. */
export const commission = z.object({
  role: z.enum(['review', 'skeptic', 'critic']),
  seat: z.string(),
  agent: z.string(),
  lens: z.string().nullable(),
  work,
  cycle: z.number(),
  threshold: reviewPolicy.shape.threshold,
  assumptions: z.array(z.string()),
  checkedBy: z.string().nullable(),
  /** A reviewer gets earlier cycles' open findings, the critic the panel's, and the skeptic the blocking ones. */
  findings: z.array(reviewFinding),
  earlierCommit: z.string().nullable(),
  conversation: conversation.nullable(),
  /** Set for a judge, which only rules on `findings`: the reason that the task's agent gave for them. */
  plea: z.string().optional(),
  /** What was said against the task's earlier edits. */
  refusals: z.array(z.string()).optional(),
});
export type Commission = z.infer<typeof commission>;

export interface Consultation {
  outcome: AgentSetback | { kind: 'answered'; answer: Answer } | { kind: 'silent'; message: string };
  spend: Spend | null;
  conversation: Conversation | null;
}

export const readingContext = z.object({
  name: z.string(),
  step: z.number(),
  commission,
  infraRetries: z.number(),
  holds,
  agent: choice.nullable(),
  holdUp: holdUp.nullable(),
  backoff: backoff.nullable(),
  /** What was wrong with each answer so far. */
  silences: z.array(z.string()),
  halt: halt.nullable(),
  opinion: opinion.nullable(),
});
export type ReadingContext = z.infer<typeof readingContext>;
