import { z } from 'zod';

/** Why an agent may not start now. `until` is set if the engine stays to wait for that time. */
export const holdUp = z.object({
  kind: z.enum(['limit', 'budget', 'manual']),
  message: z.string(),
  remedy: z.string(),
  until: z.number().optional(),
  /** When a budget's period turns. That may be weeks away, so an engine with nothing else to do does not stay. */
  renewsAt: z.number().optional(),
});
export type HoldUp = z.infer<typeof holdUp>;

/** An agent, and who decided on it. */
export const choice = z.object({ agent: z.string(), by: z.string() });
export type Choice = z.infer<typeof choice>;

/**
 * An agent that asks to start, and the task whose budget would pay. An older snapshot does not name the task. A step's
 * command has no agent, and gives the `role` that it is charged under.
 */
export type Applicant = Choice & { task?: string; role?: string };

export type Clearance = { kind: 'go'; choice: Choice } | { kind: 'wait'; holdUp: HoldUp };

/** An agent's conversation. `setup` is a digest of its program, model and effort, which must stay the same. */
export const conversation = z.object({ id: z.string(), setup: z.string(), cwd: z.string() });
export type Conversation = z.infer<typeof conversation>;
