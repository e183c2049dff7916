import { z } from 'zod';
import { finding } from './finding.js';

/** Another task's candidate, ahead of this one in the merge queue. */
export const ahead = z.object({ task: z.string(), commit: z.string(), isRevert: z.boolean().optional() });
export type Ahead = z.infer<typeof ahead>;

/** `by` is the check machine that ran the list. For a hit in the pass cache, that is an earlier machine. */
export const passed = z.object({ kind: z.literal('passed'), by: z.string().nullable(), flaky: z.array(z.string()) });
export const failed = z.object({ kind: z.literal('failed'), findings: z.array(finding) });
/** Temporary faults went on for longer than `infraRetries` allows. */
export const gaveOut = z.object({ kind: z.literal('gaveOut'), message: z.string() });
export const stopped = z.object({ kind: z.literal('stopped') });

export const verdict = z.discriminatedUnion('kind', [passed, failed, gaveOut, stopped]);
export type Verdict = z.infer<typeof verdict>;
