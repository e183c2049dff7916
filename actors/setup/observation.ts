import { messageOf, Refusal } from '../../plan/refusal.js';

export type Topic =
  | 'plan'
  | 'git'
  | 'identity'
  | 'signing'
  | 'branch'
  | 'delivery'
  | 'source'
  | 'hooks'
  | 'worktree'
  | 'files'
  | 'setup'
  | 'check'
  | 'disk'
  | 'sandbox'
  | 'agent'
  | 'billing';

/** One thing that `doctor` tried. A `failure` would stop a run, and a `warning` would not. */
export type Observation = { topic: Topic; message: string } & (
  | { level: 'ok' }
  | { level: 'warning' | 'failure'; remedy: string; evidence?: string }
);

export const fine = (topic: Topic, message: string): Observation => ({ topic, level: 'ok', message });

const problem =
  (level: 'warning' | 'failure') =>
  (topic: Topic, message: string, remedy: string, evidence?: string): Observation => ({
    topic,
    level,
    message,
    remedy,
    evidence,
  });
export const warning = problem('warning');
export const failure = problem('failure');

export const failureFrom = (topic: Topic, error: unknown, remedy = 'Remove the cause, then: ashore doctor') =>
  failure(topic, messageOf(error), error instanceof Refusal ? error.remedy : remedy);
