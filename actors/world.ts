import { join } from 'node:path';
import type { CheckResult, InputOf, OutputOf, WorldEffects } from '../machines/effects.js';
import type { Traces } from '../machines/task/events.js';
import type { Halt, Work } from '../machines/values.js';
import { execute } from './agents/execute.js';
import { type Spending, spendingOf } from './agents/spending.js';
import { inspect } from './checks/inspect.js';
import { type CheckOrder, runCheck } from './checks/run.js';
import { advance, baseRef, branchRef, createBranch, readTip, resolveBase } from './git/branch.js';
import { findCheckout } from './git/checkouts.js';
import { changedPaths, resolveAll } from './git/commits.js';
import { rebase } from './git/rebase.js';
import { takeOver } from './git/takeover.js';
import { assess, spanOf } from './reviews/assess.js';
import { consult } from './reviews/consult.js';
import type { Site } from './site.js';
import { findTraces, type HeldWork, secureWork } from './traces.js';
import { capture } from './workspaces/capture.js';
import { prepare } from './workspaces/prepare.js';
import { regenerate } from './workspaces/regenerate.js';
import { removeWorktrees } from './workspaces/tidy.js';

type Performed = { [Name in keyof WorldEffects]: (input: InputOf<Name>) => Promise<OutputOf<Name>> };

/** All that the engine can do to git and to processes, or learn from them. */
export interface World extends Performed {
  runCheck(order: CheckOrder): Promise<CheckResult>;
  /** From the first of these landed commits to the tip, as one change. */
  spanOf(commits: string[]): Promise<Work | undefined>;
  spendingOf(key: string): Spending;
  stopJobs(key: string, halt: Halt): Promise<void>;
  stopTask(task: string, halt: Halt): Promise<void>;
  /** From now on no job starts, and those that run are ended. */
  stopAll(halt: Halt): void;
  changedPaths(commits: string[]): Promise<Map<string, string[]>>;
  /** The commits of the integration branch that are not in this one's history. */
  commitsNotIn(commit: string): Promise<Set<string>>;
  /** Where the integration branch is checked out, if anywhere. */
  findCheckout(): Promise<string | undefined>;
  /** Clears away what a killed engine left running or locked. */
  takeOver(): Promise<void>;
  /** Whether git shows that this run has started before. */
  hasStarted(): Promise<boolean>;
  findTraces(tasks: string[]): Promise<Map<string, Traces>>;
  secureWork(held: HeldWork[]): Promise<string[]>;
  removeWorktrees(held: ReadonlySet<string>): Promise<void>;
  close(): void;
}

export function realWorld(site: Site, runFolder: string): World {
  const { git, jobs } = site;
  return {
    resolveBase: () => resolveBase(site),
    createBranch: ({ commit }) => createBranch(site, commit),
    readTip: () => readTip(site),
    rebase: (input) => rebase(site, input),
    prepare: (input) => prepare(site, input),
    execute: (input) => execute(site, input),
    capture: (input) => capture(site, input),
    regenerate: (input) => regenerate(site, input),
    inspect: (input) => inspect(site, input),
    advance: ({ candidate }) => advance(site, candidate),
    runCheck: (order) => runCheck(site, order),
    assess: ({ work }) => assess(site, work),
    consult: (input) => consult(site, input),
    spanOf: (commits) => spanOf(site, commits),
    spendingOf: (key) => spendingOf(site, key),
    stopJobs: (key, halt) => jobs.stop(key, halt),
    stopTask: (task, halt) => jobs.stopTask(task, halt),
    stopAll: (halt) => jobs.stopAll(halt),
    changedPaths: (commits) => changedPaths(git, commits),
    commitsNotIn: async (commit) =>
      new Set((await git.text(['rev-list', branchRef(site), `^${commit}`, '--'])).split('\n')),
    findCheckout: () => findCheckout(git, branchRef(site)),
    takeOver: () => takeOver(site),
    hasStarted: async () => (await resolveAll(git, [baseRef(site)]))[0] !== undefined,
    findTraces: (tasks) => findTraces(site, join(runFolder, 'jobs'), tasks),
    secureWork: (held) => secureWork(site, held),
    removeWorktrees: (held) => removeWorktrees(site, held),
    close: () => jobs.close(),
  };
}
