import { z } from 'zod';
import { stepPoints } from '../../plan/steps.js';
import { choice, holdUp } from '../clearance.js';
import { type AgentSetback, note, type Spend } from '../execution.js';
import { backoff } from '../fault.js';
import { type Failure, failure, halt, holds, work } from '../values.js';

/** What a machine needs to know of a step in the plan. */
export const plannedStep = z.object({
  id: z.string(),
  at: z.enum(stepPoints),
  /** False for a step that only waits. */
  runs: z.boolean(),
  waits: z.boolean(),
  /** Null for a command or a function. */
  agent: z.string().nullable(),
  /** A digest of what the step does. */
  job: z.string(),
});
export type PlannedStep = z.infer<typeof plannedStep>;

export const signal = z.object({ by: z.string(), verdict: z.enum(['pass', 'fail']), text: z.string().optional() });
export type Signal = z.infer<typeof signal>;

/** What one step came to on one commit. */
export const stepResult = plannedStep.pick({ id: true, at: true, job: true }).extend({
  outcome: z.enum(['passed', 'failed', 'waived', 'stopped']),
  commit: z.string(),
  tree: z.string(),
  summary: z.string(),
  signal: signal.optional(),
  failure: failure.optional(),
  /** The step has run on an earlier commit of its task too. */
  isRepeat: z.boolean().optional(),
});
export type StepResult = z.infer<typeof stepResult>;

/** What a task asks of its steps. */
const stepsRequest = z.object({
  /** The steps that have yet to end, in order. */
  due: z.array(plannedStep),
  /** The commit that they run on. With neither this nor `landing`, it is the tip of the integration branch. */
  work: work.nullable(),
  /**
   * Set for the steps that follow a landing. `task` is the task's first id, `work` names what landed and `commit`
   * is on the branch. `ticket` orders the landings.
   */
  landing: z
    .object({
      task: z.string(),
      work: z.string(),
      commit: z.string(),
      ticket: z.number(),
      deliveredAs: z.string().nullable(),
    })
    .optional(),
  attempt: z.number(),
  notes: z.array(note),
  /** The task's latest result of each step. */
  earlier: z.array(stepResult),
  infraRetries: z.number(),
});
export type StepsRequest = z.infer<typeof stepsRequest>;

/** One run of a step's command, function or agent. `silent`: an agent gave no verdict on the work. */
export interface StepRun {
  outcome:
    | AgentSetback
    | { kind: 'finished'; summary: string }
    | { kind: 'failed'; summary: string; failure: Failure }
    | { kind: 'silent'; message: string };
  spend: Spend | null;
}

export const stepsContext = stepsRequest.extend({
  name: z.string(),
  step: z.number(),
  holds,
  agent: choice.nullable(),
  holdUp: holdUp.nullable(),
  backoff: backoff.nullable(),
  /** The first step that is due has begun, so a signal for it may come. */
  hasBegun: z.boolean(),
  /** Its job was cut short, and the workspace still has that job's files. */
  isResumed: z.boolean(),
  /** What its job came to, and its signal. Either may come first. */
  ran: z.object({ summary: z.string(), failure: failure.optional() }).nullable(),
  signal: signal.nullable(),
  results: z.array(stepResult),
  /** Why it could not be run at all. */
  obstacle: z.string().nullable(),
  halt: halt.nullable(),
});
export type StepsContext = z.infer<typeof stepsContext>;

export type StepsOutcome = { results: StepResult[] } & (
  | { kind: 'passed' | 'failed' | 'stopped' }
  | { kind: 'gaveOut'; message: string }
);
