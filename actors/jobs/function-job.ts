import type { Finding } from '../../machines/finding.js';

/** What a function gets instead of a process's folder, environment, output and signals. */
export interface FunctionJob {
  /** The worktree. The process's own folder does not change, so resolve every path from here. */
  cwd: string;
  /** A command's environment. A child process that is given it is ended with the job, even after a crash. */
  env: Record<string, string>;
  /** Aborts on a timeout, a cancel or a stop. Return or throw soon after. */
  signal: AbortSignal;
  /** Adds a line to the job's log, as `console.log` would write it. */
  log(...values: unknown[]): void;
}

/** The content of `ASHORE_PACKET`. */
export interface Packet {
  task: { id: string; title?: string; prompt?: string; files?: string[]; requirements?: Record<string, string> };
  role: 'implement' | 'remediate' | 'review' | 'skeptic' | 'critic';
  /** The commit that the change is measured from. */
  base: string;
  /** The commit under review, or an executor's earlier work. */
  candidate: string | null;
  /** The open findings. */
  findings: Finding[];
  answers: Array<{ question?: string; answer: string }>;
}

export interface ExecutorJob extends FunctionJob {
  /** The whole brief, as an agent would read it. It is empty for a `run` task. */
  prompt: string;
  packet: Packet & { attempt: number; notes: string[] };
}

export interface ReviewerJob extends FunctionJob {
  prompt: string;
  /** `diff` is the path of a file. */
  packet: Packet & { cycle: number; diff: string; lens: string | null; assumptions: string[] };
}

export interface JobResult {
  usage?: { usd?: number; tokens?: number };
  /** Reports a transient fault: retry after this many seconds, without using an attempt. */
  retryAfter?: number;
}

export interface ExecutorResult extends JobResult {
  /** The commit's subject, if the task has no `title` or the `commit-msg` hook refuses that. */
  subject?: string;
  /** What was done, and why. */
  summary?: string;
  assumptions?: string[];
  /** Why the task cannot be done. There is no further attempt. */
  blocked?: string;
  question?: string;
}

export interface ReviewerResult extends JobResult {
  verdict?: 'pass' | 'fail';
  /** Why a judge ruled as it did. */
  summary?: string;
  findings?: Array<{
    id?: string;
    severity?: 'P0' | 'P1' | 'P2' | 'P3';
    title: string;
    detail?: string;
    file?: string;
    line?: number;
  }>;
  /** The status of each finding in the packet. */
  earlier?: Array<{ id: string; status: 'fixed' | 'open' | 'withdrawn' }>;
  refutations?: Array<{ id: string; evidence: string }>;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a function that only has effects, such as writeFile, returns void
export type Outcome<Result> = Result | void | Promise<Result | void>;

/** Edits files under `cwd`. Throwing fails the attempt. */
export type ExecutorFunction = (job: ExecutorJob) => Outcome<ExecutorResult>;
/** Fails by throwing or by returning false. */
export type CheckFunction = (job: FunctionJob) => Outcome<boolean>;
export type ReviewerFunction = (job: ReviewerJob) => ReviewerResult | Promise<ReviewerResult>;
/** For `setup` and `generated`. */
export type CommandFunction = (job: FunctionJob) => unknown;
