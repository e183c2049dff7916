import { z } from 'zod';
import { fault } from '../fault.js';
import { halt, work } from '../values.js';
import { ahead, failed, gaveOut, passed, stopped } from '../verdict.js';

const landingRequest = z.object({
  work,
  /** `work` is the remote base, which is merged in, and not a task's change. */
  isBase: z.boolean().optional(),
  /** The task's own worktree, idle by now, in which `generated` files are made anew. */
  workspace: z.string(),
  infraRetries: z.number(),
});
export type LandingRequest = z.infer<typeof landingRequest>;

const landingOutcome = z.discriminatedUnion('kind', [
  passed.extend({ kind: z.literal('landed'), commit: z.string() }),
  failed,
  failed.extend({ kind: z.literal('conflicted') }),
  z.object({ kind: z.literal('fault'), fault }),
  gaveOut,
  stopped,
]);
export type LandingOutcome = z.infer<typeof landingOutcome>;

/** A task's place in the line for the files that it changes. A task takes a turn at its first conflict. */
export const turn = z.object({ ticket: z.number(), paths: z.array(z.string()) });
export type Turn = z.infer<typeof turn>;

/** What a candidate is built on: the landing just ahead and its candidate, or neither, which means the tip. */
export const place = z.object({ behind: z.string().nullable(), onto: z.string().nullable(), ahead: z.array(ahead) });
export type Place = z.infer<typeof place>;

export const landingContext = landingRequest.extend({
  name: z.string(),
  step: z.number(),
  /** The landing's place in the merge queue. */
  ticket: z.number(),
  place: place.nullable(),
  merged: z.object({ work, stale: z.array(z.string()) }).nullable(),
  /** Set once the candidate is complete, so that landings behind it may build on it. */
  candidate: work.nullable(),
  /** How the landing will end, if nothing ahead of it changes. */
  outcome: landingOutcome.nullable(),
  checkedOutAt: z.string().nullable(),
  halt: halt.nullable(),
});
export type LandingContext = z.infer<typeof landingContext>;
