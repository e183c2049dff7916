import type {
  ExecutorJob,
  ExecutorResult,
  FunctionJob,
  Outcome,
  ReviewerJob,
  ReviewerResult,
  StepJob,
  StepResult,
} from '../actors/jobs/function-job.js';
import type { SourceList } from '../actors/sources/source.js';
import type { Duration } from '../engine/plan-object.js';
import { nearestRemedy } from '../plan/nearest.js';
import { Refusal } from '../plan/refusal.js';
import type { Files } from './memory/git.js';

/** What a script gets, beside what a function in its role would. */
export interface Scripted {
  /** Null for the checks of the base and of a delivery. */
  task: string | null;
  /** The worktree. Only an executor's changes, or a generator's, are committed. */
  files: Files;
  /** Waits on the run's clock. It rejects when the job's signal aborts. */
  sleep(duration: Duration): Promise<void>;
}

/** What the job returns, an error that it throws, or a function that plays it. `false` is a command's exit 1. */
export type Play<Job, Result> = Result | boolean | Error | ((job: Job & Scripted) => Outcome<Result | boolean>);

/** A list has a play for each time that a task runs the job, and its last one repeats. */
export type Script<Job, Result> = Play<Job, Result> | ReadonlyArray<Play<Job, Result>>;

/** In each table, `*` stands for every other name. */
export interface Scripts {
  /** By the task's id. An executor that succeeds changes a file, unless it says `unchanged`. */
  executors?: Record<string, Script<ExecutorJob, ExecutorResult & { unchanged?: boolean }>>;
  /** By the command, or the function's place in the plan, such as `verify`. A list has a play for each attempt. */
  checks?: Record<string, Script<FunctionJob, never>>;
  /** By the agent's name. */
  reviewers?: Record<string, Script<ReviewerJob, ReviewerResult>>;
  /** By the step's id. */
  steps?: Record<string, Script<StepJob, StepResult>>;
  /** `setup` and `generated`, named like checks. */
  commands?: Record<string, Script<FunctionJob, never>>;
  /** What `source.command` prints. */
  source?(): SourceList | Promise<SourceList>;
}

const tables = {
  executor: 'executors',
  check: 'checks',
  reviewer: 'reviewers',
  step: 'steps',
  command: 'commands',
} as const;
export type Role = keyof typeof tables;

/** A mistaken key would leave every job unscripted, and the test would pass for the wrong reason. */
export function requireScripts(scripts: Scripts): void {
  const known: string[] = [...Object.values(tables), 'source'];
  for (const [key, value] of Object.entries(scripts)) {
    if (!known.includes(key))
      throw new Refusal(
        'usage',
        `There are no scripts for "${key}".`,
        nearestRemedy(key, known, `There are: ${known.join(', ')}`),
      );
    if (key !== 'source' && value !== undefined && (typeof value !== 'object' || Array.isArray(value)))
      throw new Refusal(
        'usage',
        `scripts.${key} must be a table of names.`,
        `To script all of them: ${key}: { '*': … }`,
      );
  }
}

/** The play for this turn, counted from 0, or undefined if the job has no script. */
export function playOf(scripts: Scripts, role: Role, name: string, turn: number): unknown {
  const table: Record<string, unknown> = scripts[tables[role]] ?? {};
  const script = Object.hasOwn(table, name) ? table[name] : table['*'];
  return Array.isArray(script) ? script[Math.min(turn, script.length - 1)] : script;
}
