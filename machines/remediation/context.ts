import { z } from 'zod';
import { assignment, execution } from '../execution.js';
import { halt } from '../values.js';

export const settlement = z.enum(['fixed', 'not-fixed', 'interrupted']);
export type Settlement = z.infer<typeof settlement>;

export const remediationContext = z.object({
  name: z.string(),
  step: z.number(),
  /** The attempt that it claims, and the commit and the findings that it answers. */
  assignment,
  execution: execution.nullable(),
  halt: halt.nullable(),
  settlement: settlement.nullable(),
});
export type RemediationContext = z.infer<typeof remediationContext>;
