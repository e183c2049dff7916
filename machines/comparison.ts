import { z } from 'zod';
import { variant } from './check/context.js';
import { finding } from './finding.js';

/** A change to a file that the checks, the hooks or CI are made of. */
const checkEdit = z.object({ file: z.string(), status: z.enum(['added', 'modified', 'deleted']) });

/** The first of a change's edits to its checks, and how many there are. */
export const checkEdits = z.object({ listed: z.array(checkEdit), count: z.number() });
export type CheckEdits = z.infer<typeof checkEdits>;

/** A conflict that an agent was given: the commit with the markers, and the task's commit from before the merge. */
export const conflict = z.object({ marked: z.string(), own: z.string(), files: z.array(z.string()) });
export type Conflict = z.infer<typeof conflict>;

/** What an executor has said of its work, for the commit's message. */
export const account = z.object({ subject: z.string().optional(), summary: z.string().optional() });
export type Account = z.infer<typeof account>;

/** What comparing the work with its base has left for the later gates to do. */
export const comparison = z.object({
  hasHooks: z.boolean(),
  /** The base with only the change's tests, on which a `failsOnBase` check must fail. */
  withoutChange: variant.nullable(),
  /** The work with its checks as they are on the base, and the finding if one of them fails there. */
  asBefore: z.object({ variant, finding }).nullable(),
  /** The work itself, if its edits may bear on the checks `at: end`. Those that pass on it must pass as they were. */
  atEnd: variant.optional(),
  /** The agent must undo these, or give its reason. */
  objections: z.array(finding),
  /** Edits that may loosen the checks for later tasks. They go straight to the judge. */
  doubts: z.array(finding),
  /** The agent that rules on both. With none, a person does. */
  judge: z.string().nullable(),
  /** Why the judge gave no verdict. */
  absence: z.string().optional(),
});
export type Comparison = z.infer<typeof comparison>;

/** For work that leaves its checks alone, in a repository with no hooks. */
export const plainComparison: Comparison = {
  hasHooks: false,
  withoutChange: null,
  asBefore: null,
  objections: [],
  doubts: [],
  judge: null,
};

/** A judge's or a person's answer to the question: does the task ask for this? */
export const ruling = z.object({
  findings: z.array(finding.pick({ id: true, source: true, title: true })),
  isAllowed: z.boolean(),
  by: z.string(),
  why: z.string(),
});
export type Ruling = z.infer<typeof ruling>;
