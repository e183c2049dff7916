import { z } from 'zod';
import { fault } from './fault.js';
import { finding } from './finding.js';
import { noUsage } from './usage.js';
import { failure, usage, work } from './values.js';

/** Something that a person told the task's executor. */
export const note = z.object({ kind: z.enum(['note', 'answer']), text: z.string(), question: z.string().optional() });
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
  workspace: z.string(),
  /** What the worktree holds when the executor starts. */
  start: work,
  /** The last run was interrupted, and `start` is what it left. */
  continuing: z.boolean(),
  findings: z.array(finding),
  notes: z.array(note),
  tried: z.array(tried),
});
export type Assignment = z.infer<typeof assignment>;

export const execution = z.object({
  outcome: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('finished') }),
    z.object({ kind: z.literal('failed'), source: z.enum(['executor', 'timeout', 'stalled']), failure }),
    z.object({ kind: z.literal('gaveUp'), why: z.string() }),
    z.object({ kind: z.literal('asked'), question: z.string() }),
    z.object({ kind: z.literal('fault'), fault }),
    /** Stopped on request, or lost along with the engine. */
    z.object({ kind: z.literal('interrupted') }),
  ]),
  usage,
  assumptions: z.array(z.string()),
  /** The executor's last words. */
  summary: z.string(),
});
export type Execution = z.infer<typeof execution>;

/** An execution that spent nothing and said nothing. */
export const executionOf = (outcome: Execution['outcome']): Execution => ({
  outcome,
  usage: noUsage,
  assumptions: [],
  summary: '',
});

/** Whether the executor had its turn. Only then is an attempt spent. */
export const ranItsCourse = ({ outcome }: Execution) => ['finished', 'failed', 'gaveUp'].includes(outcome.kind);
