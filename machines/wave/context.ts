import { z } from 'zod';
import { finding } from '../finding.js';
import { reviewMemory, reviewPolicy, reviewRequest } from '../review/context.js';
import { reason } from '../values.js';

const wavePolicy = z.object({ review: reviewPolicy.nullable(), cycles: z.number(), infraRetries: z.number() });
export type WavePolicy = z.infer<typeof wavePolicy>;

/** A task that the wave's review called for. The task itself is derived from this and the plan. */
const fix = z.object({
  id: z.string(),
  file: z.string().nullable(),
  findings: z.array(finding),
  /** The tasks that changed the file. With none, all of the wave's are concerned. */
  concerns: z.array(z.string()),
  /** Earlier fixes for findings that have come back. */
  needs: z.array(z.string()),
});
export type Fix = z.infer<typeof fix>;

export const waveContext = z.object({
  name: z.string(),
  step: z.number(),
  policy: wavePolicy.nullable(),
  /** The wave's combined change. */
  change: reviewRequest.pick({ work: true, assessment: true, assumptions: true, checkedBy: true }).nullable(),
  /** A task has landed in the wave since its review began, so the review does not cover all of it. */
  hasGrown: z.boolean(),
  review: reviewMemory.nullable(),
  /** The count of cycles at the last `retry`, which granted `policy.cycles` more. */
  grantedAt: z.number(),
  fixes: z.array(fix),
  /** The number in the latest fix's id. */
  lastFix: z.number(),
  /** Findings that a person let pass. */
  waived: z.array(z.string()),
  /** The person who let the wave pass, unless a review has passed it since. */
  approvedBy: z.string().nullable(),
  reason: reason.nullable(),
});
export type WaveContext = z.infer<typeof waveContext>;
