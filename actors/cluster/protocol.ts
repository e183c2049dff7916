import type { Plan } from '../../plan/plan.js';
import type { Transcript } from '../agents/programs/adapter.js';
import type { Job, JobEnd, Portable } from '../jobs/folder.js';

// What a coordinator and its workers say to each other. Temporal carries only the ticket, the receipt and sealed
// progress. Commands, prompts and output may hold secrets and can be large, so they go by git.

export const protocolVersion = 1;
export const workflowType = 'ashoreJob';
/** Sent after a cancellation, with the queue of the worker that has the job. */
export const beatSignal = 'rouse';

/** Every worker serves the plain queue, and one more for each of its labels. */
export const queueOf = (label?: string) => (label === undefined ? 'ashore' : `ashore-on-${label}`);

/** The input of a job's workflow, and of the activity that runs it. */
export interface Ticket {
  version: number;
  remote: string;
  /** The job's folder of refs on the remote. It has `order`, and one ref for each try that came to an end. */
  refs: string;
  order: string;
  queue: string;
  /** The queue is one worker's own, so no other can take over. */
  isPinned: boolean;
  /** It goes ahead of those that are not, on a server that has priorities. */
  isUrgent: boolean;
  /** In seconds: the silence after which a worker counts as lost, and the most that one try can take. */
  heartbeat: number;
  longest: number;
}

export type Receipt =
  | { kind: 'ran'; ref: string; outcome: string }
  /** The workspace that the job had to share is there no more. */
  | { kind: 'gone' }
  | { kind: 'fault'; message: string };

export const orderFile = 'order.json';
export const outcomeFile = 'outcome.json';

export type Recipe = Pick<Plan, 'setup' | 'link' | 'generated' | 'timeout'> & { copy: string[] };

/** In a parcel on top of the job's commit, beside its input files. */
export interface Order extends Pick<Job, 'key' | 'command' | 'timeout' | 'idle' | 'watch'>, Portable {
  /** Tells this run's workspaces from those of others. */
  run: string;
  recipe: Recipe;
  /** The try whose workspace it goes on in. */
  follows?: string;
  /** The key that seals its progress. */
  seal: string;
  /** For each further file of the parcel, the path by which the prompt and the packet speak of it. */
  mentions: Record<string, string>;
}

/** In a parcel on top of the commit that the job left, beside its output files. */
export interface Outcome {
  end: JobEnd;
  attempt: number;
  /** Of `setup`, the command that failed. */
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
