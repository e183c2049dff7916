import { z } from 'zod';
import { conversation } from './clearance.js';
import { account } from './comparison.js';
import { fault } from './fault.js';
import { finding } from './finding.js';
import { denial, failure, work } from './values.js';

/** Something that a person told the task's executor. */
export const note = z.object({
  kind: z.enum(['note', 'answer', 'steer']),
  text: z.string(),
  question: z.string().optional(),
});
export type Note = z.infer<typeof note>;

/** What an earlier attempt did, and what was wrong with it. */
export const tried = z.object({
  attempt: z.number(),
  commit: z.string(),
  summary: z.string(),
  found: z.array(z.string()),
});

/** One run of a task's executor. The prompt is not here: it is made from this and the plan. */
export const assignment = z.object({
  task: z.string(),
  role: z.enum(['implement', 'remediate']),
  attempt: z.number(),
  /** Null for a `run` task. */
  agent: z.string().nullable(),
  conversation: conversation.nullable(),
  workspace: z.string(),
  /** What the worktree holds when the executor starts. */
  start: work,
  /** The last run was interrupted, and `start` is what it left. */
  continuing: z.boolean(),
  findings: z.array(finding),
  notes: z.array(note),
  tried: z.array(tried),
  /** What the last commit left out as debris. */
  leftOut: z.array(z.string()).optional(),
  /** What the task's steps at `start` said. */
  outlines: z.array(z.object({ step: z.string(), text: z.string() })).optional(),
});
export type Assignment = z.infer<typeof assignment>;

/** What a job says that it spent. */
export const spend = z.object({
  model: z.string(),
  usd: z.number().nullable(),
  tokens: z.number(),
  isEstimate: z.boolean(),
  /** Which of the figures cover the whole conversation, and not just this job. */
  soFar: z
    .object({
      conversation: z.string(),
      usd: z.boolean(),
      tokens: z.boolean(),
      /** The job ended before its closing figures. Those of the conversation's next job will include it. */
      isInterim: z.boolean().optional(),
      /** The first figure in dollars that this job reported. */
      firstUsd: z.number().optional(),
    })
    .optional(),
});
export type Spend = z.infer<typeof spend>;

/** The ways in which an agent's job can end that say nothing of the work, in any role. */
const agentSetback = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('fault'), fault }),
  z.object({ kind: z.literal('limited'), message: z.string(), resetAt: z.number().optional() }),
  /** `isUnusable`: the agent's setup is at fault and not its login, and `remedy` is a whole instruction. */
  z.object({
    kind: z.literal('loggedOut'),
    message: z.string(),
    remedy: z.string(),
    isUnusable: z.boolean().optional(),
  }),
  /** Stopped on request, or killed along with the engine. */
  z.object({ kind: z.literal('interrupted') }),
]);
export type AgentSetback = z.infer<typeof agentSetback>;

export const execution = z.object({
  outcome: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('finished') }),
    z.object({ kind: z.literal('failed'), source: z.enum(['executor', 'timeout', 'stalled']), failure }),
    z.object({ kind: z.literal('gaveUp'), why: z.string() }),
    z.object({ kind: z.literal('asked'), question: z.string() }),
    ...agentSetback.options,
  ]),
  spend: spend.nullable(),
  conversation: conversation.nullable(),
  assumptions: z.array(z.string()),
  /** The end of the executor's output. */
  summary: z.string(),
  account: account.optional(),
  denials: z.array(denial).optional(),
});
export type Execution = z.infer<typeof execution>;

/** An execution that spent nothing and said nothing. */
export const executionOf = (outcome: Execution['outcome']): Execution => ({
  outcome,
  spend: null,
  conversation: null,
  assumptions: [],
  summary: '',
});

/** Whether the executor ran to its own end. Only then is an attempt spent. */
export const ranItsCourse = ({ outcome }: Execution) => ['finished', 'failed', 'gaveUp'].includes(outcome.kind);
