import type { Finding } from '../../machines/finding.js';
import type { Check } from '../../plan/plan.js';
import type { StepPoint } from '../../plan/steps.js';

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
  role: 'implement' | 'remediate' | 'review' | 'skeptic' | 'critic' | 'step';
  /** The commit that the change is measured from. */
  base: string;
  /** The commit under review, or an executor's earlier work. */
  candidate: string | null;
  /** The open findings. */
  findings: Finding[];
  answers: Array<{ question?: string; answer: string }>;
}

/** What a function gets if it may cost money. */
export interface PaidJob extends FunctionJob {
  /** Adds to what the job has spent. It counts against the budget at once, and a crash does not lose it. */
  spend(usage: { usd?: number; tokens?: number }): void;
}

export interface ExecutorJob extends PaidJob {
  /** The whole brief, as an agent would read it. It is empty for a `run` task. */
  prompt: string;
  /** `outlines` are what the task's steps at `start` said. */
  packet: Packet & {
    attempt: number;
    checks: Check[];
    notes: string[];
    outlines?: Array<{ step: string; text: string }>;
  };
}

export interface StepJob extends PaidJob {
  packet: Packet & {
    step: { id: string; at: StepPoint };
    /** The commit that the worktree holds, as in `ASHORE_COMMIT`. */
    commit: string;
    /** The path of a file with the task's change. There is none at `start`. */
    diff?: string;
    /** What the executor said of its work. */
    summary?: string;
    /** The latest result of each of the task's steps that has run. */
    steps: Array<{ id: string; outcome: string; commit: string; summary: string }>;
    attempt: number;
    notes: string[];
  };
}

export interface ReviewerJob extends PaidJob {
  prompt: string;
  /** `diff` is the path of a file. */
  packet: Packet & { cycle: number; diff: string; lens: string | null; assumptions: string[] };
}

export interface JobResult {
  /** All that the job has spent, including what it gave to `spend`. */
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

export interface StepResult extends JobResult {
  /** At `start`, it joins the executor's brief. At `accept`, it says why the step fails the work. */
  summary?: string;
  verdict?: 'pass' | 'fail';
  /** Fails the step, and says why. */
  blocked?: string;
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
/** Fails by throwing, by returning false, or by its result. */
export type StepFunction = (job: StepJob) => Outcome<StepResult | boolean>;
/** Fails by throwing or by returning false. */
export type CheckFunction = (job: FunctionJob) => Outcome<boolean>;
export type ReviewerFunction = (job: ReviewerJob) => ReviewerResult | Promise<ReviewerResult>;
/** For `setup` and `generated`. */
export type CommandFunction = (job: FunctionJob) => unknown;
