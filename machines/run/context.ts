import { z } from 'zod';
import { reason, work } from '../values.js';

export const runContext = z.object({
  name: z.string(),
  step: z.number(),
  policy: z.object({ baseMayFail: z.boolean(), infraRetries: z.number() }),
  /** Where the integration branch starts. */
  base: work.nullable(),
  /** Why the run itself, and not one of its tasks, cannot go on. */
  reason: reason.nullable(),
});
export type RunContext = z.infer<typeof runContext>;
