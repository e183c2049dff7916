import { join } from 'node:path';
import type { CheckResult, InputOf, OutputOf, WorldEffects } from '../machines/effects.js';
import { type Keyed, ownerOf } from '../machines/keys.js';
import type { StepRun } from '../machines/steps/context.js';
import type { Traces } from '../machines/task/events.js';
import type { Halt, Work } from '../machines/values.js';
import type { Price } from '../plan/agents.js';
import { execute } from './agents/execute.js';
import { forfeitsOf, type Spending, spendingOf } from './agents/spending.js';
import { compare } from './checks/compare.js';
import { digestOfHidden } from './checks/hidden.js';
import { inspect } from './checks/inspect.js';
import { type CheckOrder, runCheck } from './checks/run.js';
import { asRepair, measuredAsRepair } from './delivery/repair.js';
import { createBranch, resolveBase } from './delivery/start.js';
import { type DeliveryWorld, deliveryWorld } from './delivery/world.js';
import { orUndefined } from './files.js';
import { advance } from './git/branch/land.js';
import { rebase } from './git/branch/rebase.js';
import { baseRef, branchRef, readTip } from './git/branch/refs.js';
import { invert, noteRename } from './git/branch/revert.js';
import { findCheckout } from './git/checkouts.js';
import { changedPaths, resolveAll } from './git/commits.js';
import { takeOver } from './git/takeover.js';
import { runHooks } from './hooks/run-hooks.js';
import { type Ceiling, setCeiling } from './jobs/ceiling.js';
import type { Preparation } from './jobs/runner.js';
import type { RepoContext } from './repo-context.js';
import { at, type RepoContexts } from './repo-contexts.js';
import { assess, spanOf } from './reviews/assess.js';
import { consult } from './reviews/consult.js';
import { secretsOf } from './secrets/known.js';
import { maskAll } from './secrets/mask.js';
import { type SourceWorld, sourceWorld } from './sources/world.js';
import type { StepOrder } from './steps/order.js';
import { runStep } from './steps/run-step.js';
import { dropBrokenRefs, findTraces, type HeldWork, missingOf, outdatedKeys, secureWork } from './traces.js';
import { capture } from './workspaces/commit/capture.js';
import { stopServicesOf } from './workspaces/jobs/services.js';
import { lend } from './workspaces/lend.js';
import { prepareForJobs } from './workspaces/prepare.js';
import { allWorktrees } from './workspaces/record.js';
import { regenerate } from './workspaces/regenerate.js';
import { removeWorktrees } from './workspaces/remove.js';

type Performed = { [Name in keyof WorldEffects]: (input: InputOf<Name>) => Promise<OutputOf<Name>> };

/**
 * All that the engine can do to git and to processes, or learn from them. With no `repo`, the home repository is meant.
 */
export interface World extends Performed, DeliveryWorld, SourceWorld {
  /** Jobs go to the workers of a cluster. */
  isRemote?: boolean;
  prepare(input: Preparation): Promise<OutputOf<'prepare'>>;
  runCheck(order: CheckOrder): Promise<CheckResult>;
  runStep(order: StepOrder): Promise<StepRun>;
  /** The value with every secret in its texts masked. */
  masked<Value>(value: Value): Promise<Value>;
  /** A digest of the files of a `hidden` check. */
  digestOfHidden(folder: string, repo: string | undefined): string;
  /** From the first of these landed commits to the tip, as one change. */
  spanOf(commits: string[], repo: string | undefined): Promise<Work | undefined>;
  invert(task: string, commit: string, onto: string | null): ReturnType<typeof invert>;
  noteRename(task: string, formerly: string[]): Promise<void>;
  spendingOf(key: string, price?: Price): Spending;
  /** What the job may report if this engine dies. */
  setCeiling(key: string, ceiling: Ceiling | null): void;
  forfeitsOf(key: string, price?: Price): Array<Omit<Spending, 'isEnding'>>;
  stopJobs(key: string, halt: Halt): Promise<void>;
  stopTask(task: string, halt: Halt): Promise<void>;
  /** From now on no job starts, and those that run are ended. */
  stopAll(halt: Halt): void;
  changedPaths(commits: string[], repo: string | undefined): Promise<Map<string, string[]>>;
  /** The commits of the integration branch that are not in this one's history. */
  commitsNotIn(commit: string, repo: string | undefined): Promise<Set<string>>;
  /** Where the integration branch is checked out, if anywhere. */
  findCheckout(input: Keyed): Promise<string | undefined>;
  /** Those of these commits that are gone from the repository. */
  missingOf(commits: string[], repo: string | undefined): Promise<string[]>;
  /** Clears away what a killed engine left running, locked or broken. */
  takeOver(): Promise<void>;
  /** Whether git shows that this run has started before. */
  hasStarted(): Promise<boolean>;
  /** Whose jobs last used each worktree. */
  worktreeUsers(): string[];
  findTraces(tasks: string[]): Promise<Map<string, Traces>>;
  outdatedKeys(keys: string[]): Promise<string[]>;
  secureWork(held: HeldWork[]): Promise<string[]>;
  /** With `isHurried`, the deletion of large worktrees goes on in the background. */
  removeWorktrees(held: ReadonlySet<string>, repo: string | undefined, isHurried?: boolean): Promise<void>;
  close(): void;
}

/** Picks the repository for each effect, so that no actor needs to know of more than one. */
export function realWorld(contexts: RepoContexts, runFolder: string): World {
  const placed =
    <Input extends Keyed, Output>(perform: (ctx: RepoContext, input: Input) => Promise<Output>) =>
    async (input: Input) =>
      at(input.repo === undefined ? contexts.of(input.key) : contexts.in(input.repo), (ctx) => perform(ctx, input));
  const jobs = () => contexts.home.jobs;
  return {
    isRemote: jobs().isRemote,
    ...deliveryWorld(contexts),
    ...sourceWorld(contexts),
    resolveBase: placed(resolveBase),
    createBranch: placed((ctx, { commit }) => createBranch(ctx, commit)),
    readTip: placed(readTip),
    rebase: placed(rebase),
    prepare: placed(prepareForJobs),
    execute: placed(execute),
    lend: placed(lend),
    invert: (task, commit, onto) => at(contexts.of(task), (ctx) => invert(ctx, task, commit, onto)),
    noteRename: (task, formerly) => noteRename(contexts.of(task), task, formerly),
    capture: placed(capture),
    regenerate: placed(regenerate),
    inspect: placed(asRepair(inspect)),
    compare: placed(asRepair(compare)),
    runHooks: placed(asRepair(runHooks)),
    masked: async (value) => maskAll(value, (await contexts.each(secretsOf)).flat()),
    digestOfHidden: (folder, repo) => digestOfHidden(contexts.in(repo), folder),
    advance: placed((ctx, { candidate }) => advance(ctx, candidate)),
    runCheck: placed(runCheck),
    runStep: placed(runStep),
    assess: placed(async (ctx, { key, work }) => assess(ctx, await measuredAsRepair(ctx, key, work))),
    consult: placed(consult),
    findCheckout: placed((ctx) => findCheckout(ctx.git, branchRef(ctx))),
    spanOf: (commits, repo) => at(contexts.in(repo), (ctx) => spanOf(ctx, commits)),
    spendingOf: (key, price) => spendingOf(contexts.of(key), key, price),
    // A full disk must not stop the engine that is watching the job.
    setCeiling: (key, ceiling) => orUndefined(() => setCeiling(contexts.of(key).jobs.folderOf(key), ceiling)),
    forfeitsOf: (key, price) => forfeitsOf(contexts.of(key), key, price),
    async stopJobs(key, halt) {
      await jobs().stop(key, halt);
      for (const ctx of contexts.all) await stopServicesOf(ctx, key);
    },
    stopTask: (task, halt) => jobs().stopTask(task, halt),
    stopAll: (halt) => jobs().stopAll(halt),
    changedPaths: (commits, repo) => changedPaths(contexts.in(repo).git, commits),
    async commitsNotIn(commit, repo) {
      const ctx = contexts.in(repo);
      return new Set((await ctx.git.text(['rev-list', branchRef(ctx), `^${commit}`, '--'])).split('\n'));
    },
    missingOf: (commits, repo) => missingOf(contexts.in(repo), commits),
    takeOver: async () => void (await contexts.each((ctx) => takeOver(ctx).then(() => dropBrokenRefs(ctx)))),
    hasStarted: async () => (await contexts.each((ctx) => resolveAll(ctx.git, [baseRef(ctx)]))).flat().some(Boolean),
    worktreeUsers: () => contexts.all.flatMap(allWorktrees).flatMap(({ resetBy }) => (resetBy ? ownerOf(resetBy) : [])),
    findTraces: async (tasks) =>
      new Map(await contexts.share(tasks, ownerOf, (ctx, own) => findTraces(ctx, join(runFolder, 'jobs'), own))),
    outdatedKeys: (keys) => contexts.share(keys, (key) => key, outdatedKeys),
    secureWork: (held) => contexts.share(held, ({ key }) => key, secureWork),
    removeWorktrees: (held, repo, isHurried) => removeWorktrees(contexts.in(repo), held, isHurried),
    close: () => jobs().close(),
  };
}
