import type { Plan } from '../../plan/plan.js';
import type { Transcript } from '../agents/programs/adapter.js';
import type { Job, JobEnd, Portable, Terms } from '../jobs/folder.js';

// Messages between a coordinator and its workers. Temporal carries only the ticket, the receipt and encrypted progress.
// Commands, prompts and output may be secret or large, so they travel by git.

export const protocolVersion = 2;
export const workflowType = 'ashoreJob';
/** Sent after a cancellation, with the queue of the worker that has the job. */
export const beatSignal = 'rouse';

/** Every worker serves the plain queue, and one more for each of its labels. */
export const queueOf = (label?: string) => (label === undefined ? 'ashore' : `ashore-on-${label}`);

/** The input of a job's workflow, and of the activity that runs it. */
export interface Ticket {
  version: number;
  remote: string;
  /** The job's ref prefix on the remote. Under it are `order`, and one ref for each finished attempt. */
  refs: string;
  order: string;
  queue: string;
  /** The queue belongs to one worker, so no other worker can take over. */
  isPinned: boolean;
  /** The job goes first, if the server supports priorities. */
  isUrgent: boolean;
  /** In seconds: the silence after which a worker counts as lost, and the limit for one attempt. */
  heartbeat: number;
  longest: number;
}

export type Receipt =
  | { kind: 'ran'; ref: string; outcome: string }
  /** The workspace that the job had to share no longer exists. */
  | { kind: 'gone' }
  | { kind: 'fault'; message: string };

export const orderFile = 'order.json';
export const outcomeFile = 'outcome.json';

export type Recipe = Pick<Plan, 'setup' | 'link' | 'generated' | 'timeout' | 'sandbox' | 'services'> & {
  copy: string[];
};

/** Sent with the job's input files, in a transfer commit on top of the job's commit. */
export interface Order extends Pick<Job, 'key' | 'command' | 'timeout' | 'idle' | 'watch'>, Portable {
  /** Distinguishes this run's workspaces from other runs'. */
  run: string;
  recipe: Recipe;
  terms: Terms;
  /** The id of the job attempt whose workspace this job continues in. */
  follows?: string;
  /** The key that encrypts the job's progress. */
  seal: string;
  /** Maps each extra file in the transfer commit to the path that the prompt and the packet use for it. */
  mentions: Record<string, string>;
}

/** Returned with the job's output files, in a transfer commit on top of the commit that the job left. */
export interface Outcome {
  end: JobEnd;
  attempt: number;
  /** The `setup` command that failed. */
  command?: string;
  warnings: Record<string, string | null>;
}

/** The details of a heartbeat. */
export interface Progress {
  attempt: number;
  labels: string[];
  /** The queue that only this worker serves. */
  queue?: string;
  note?: string;
  /** The end of the log in base64, and the size of the whole. */
  tail: string;
  bytes: number;
  transcript?: Transcript;
  usage?: { usd?: number; tokens?: number };
}
