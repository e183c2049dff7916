import { z } from 'zod';
import type { Finishing } from '../../machines/finish/context.js';
import type { Intake } from '../read/types.js';

/** A person's text goes into a snapshot, so its length is limited. */
const words = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(20_000, 'is longer than the limit of 20,000 characters');
const hash = z.string().min(4, 'give at least four digits of the commit');
const by = z.string().max(200);
const task = z.string();
const flag = z.boolean().optional();
/** Each goes to the task's agent as a finding. */
const comments = z
  .array(z.object({ file: z.string().min(1).max(4096), line: z.int().min(1), text: words }))
  .min(1)
  .max(100, 'are more than the limit of 100')
  .optional();

/** Whatever a person does to a run. The command line and the library send the same ones. */
export const command = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('retry'),
    by,
    task: task.optional(),
    note: words.optional(),
    recheck: z.boolean().optional(),
    agent: z.string().optional(),
    comments,
    /** It is refused unless this is the task's latest work. */
    commit: hash.optional(),
  }),
  z.object({ type: z.literal('cancel'), by, task, why: words.optional() }),
  z.object({ type: z.literal('skip'), by, task, why: words.optional(), cascade: z.boolean().optional() }),
  z.object({ type: z.literal('waive'), by, task, finding: z.string() }),
  /** With the `askedAt` of the task's `waiting`, it is refused unless that question still waits. */
  z.object({ type: z.literal('answer'), by, task, text: words, askedAt: z.number().optional() }),
  /** With `commit`, it is refused unless that is the commit that waits. */
  z.object({ type: z.literal('approve'), by, task, commit: hash.optional() }),
  z.object({ type: z.literal('reject'), by, task, commit: hash.optional(), note: words.optional(), comments }),
  /** Passes or fails a step that waits. With `commit`, it is refused unless the step is on that commit. */
  z.object({
    type: z.literal('signal'),
    by,
    task,
    step: z.string(),
    verdict: z.enum(['pass', 'fail'], 'must be "pass" or "fail"'),
    text: words.optional(),
    commit: hash.optional(),
  }),
  z.object({ type: z.literal('steer'), by, task, text: words }),
  z.object({
    type: z.literal('set'),
    by,
    task: task.optional(),
    values: z.record(z.string(), z.union([z.number(), z.coerce.string()])),
  }),
  z.object({ type: z.literal('claim'), by, task }),
  z.object({ type: z.literal('submit'), by, task, note: words.optional() }),
  z.object({ type: z.literal('revert'), by, task, why: words.optional(), cascade: z.boolean().optional() }),
  /** Accepts a held-back plan file. `text` is the version that the sender saw, and no later one is accepted. */
  z.object({ type: z.literal('adopt'), by, text: z.string().nullish() }),
  z.object({ type: z.literal('sync'), by }),
  /** `finish --landed`. */
  z.object({
    type: z.literal('finish'),
    by,
    into: z.string().optional(),
    pr: flag,
    autoMerge: flag,
    rebase: flag,
    squash: flag,
  }),
  /** Hands a task to a live engine. Only `Run.do` sends it. */
  z.object({ type: z.literal('do'), by, task, prompt: z.string(), agent: z.string().optional() }),
  z.object({ type: z.literal('stop'), by, why: words.optional() }),
]);

export type Command = z.infer<typeof command>;

export type Of<Type extends Command['type']> = Extract<Command, { type: Type }>;

/** The paths that a person needs to work on a task. */
export interface Claim {
  worktree: string;
  /** JSON, as an executor gets it in `ASHORE_PACKET`. */
  packet: string;
  /** The same in Markdown, as an agent would read it. */
  brief: string;
}

/** Given only once the command's effect is on disk. */
export interface Receipt {
  command: Command['type'];
  /** The tasks that it changed, as they were just afterwards. */
  tasks: Array<{ id: string; path: string }>;
  /** Tasks that were waiting for a skipped one, and no longer do. */
  released: string[];
  /** Whether an engine was running, and so goes on by itself. */
  live: boolean;
  /** Of `claim`, unless the engine could start no job. */
  claim?: Claim;
  /** Of `sync`, and of `finish`. */
  intakes?: Intake[];
  finishing?: Finishing;
}
