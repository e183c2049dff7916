import type { Granted } from '../acquire.js';
import type { Judged } from '../remediation/machine.js';
import type { Round } from '../round.js';
import type { Halt, Work } from '../values.js';
import type { Policy, Sync, TaskContext } from './context.js';
import type { Objection } from './rules/objections.js';

/** What git and the job folders still show of a task whose record is damaged. */
export interface Traces {
  /** The highest step that left a ref or a job. */
  step: number;
  work: Work | null;
  /** The executor behind `work` ended well, so it need not run again. */
  isComplete: boolean;
  /** The task's commit on the integration branch. */
  landed: string | null;
  /** The commit that reverted the task, if it has not landed since. */
  reverted?: string;
}

export type TaskEvent =
  | { type: 'admit'; policy: Policy }
  | Granted
  | { type: 'halt'; halt: Halt }
  | ({ type: 'retry'; recheck?: boolean; agent?: string } & Objection)
  /** `covers` are the comments on a pull request that a steer or an answer came from. */
  | { type: 'steer'; by: string; text: string; covers?: string[] }
  | { type: 'approve'; by: string }
  | ({ type: 'reject' } & Objection)
  | { type: 'revise'; policy: Policy }
  | { type: 'waive'; by: string; finding: string }
  | { type: 'claim'; by: string; policy: Policy }
  | { type: 'submit'; by: string; note?: string }
  /** `work` is the inverse of the task's commit. */
  | { type: 'revert'; by: string; why: string; work: Work; policy: Policy; after?: string[] }
  | { type: 'answer'; by: string; text: string; covers?: string[] }
  | { type: 'rename'; from: TaskContext | null }
  | { type: 'move'; policy: Policy }
  | { type: 'reconcile'; commit: string | null }
  /** Git shows that the task is done, or that the base has gained or lost its work. With `policy`, it was done elsewhere. */
  | ({ type: 'settle'; policy?: Policy } & Pick<TaskContext, 'commit' | 'delivered' | 'isByName'>)
  /** The task's work is delivered, and its id now stands for other work. */
  | { type: 'renew' }
  /** `step` is past every key that an earlier sync can have used. */
  | { type: 'sync'; sync: Sync; policy: Policy; step: number }
  | { type: 'followUp'; round: Round; policy: Policy; step: number };

export type TaskEmitted = Judged & { remediation: string };
