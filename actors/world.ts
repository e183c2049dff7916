import { join } from 'node:path';
import type { CheckResult, InputOf, Keyed, OutputOf, WorldEffects } from '../machines/effects.js';
import { ownerOf } from '../machines/keys.js';
import type { Traces } from '../machines/task/events.js';
import type { Halt, Work } from '../machines/values.js';
import type { Price } from '../plan/agents.js';
import { execute } from './agents/execute.js';
import { forfeitsOf, type Spending, spendingOf } from './agents/spending.js';
import { inspect } from './checks/inspect.js';
import { type CheckOrder, runCheck } from './checks/run.js';
import { type DeliveryWorld, deliveryWorld } from './delivery/world.js';
import { rebase } from './git/branch/rebase.js';
import { advance, baseRef, branchRef, createBranch, readTip, resolveBase } from './git/branch/refs.js';
import { invert, noteRename } from './git/branch/revert.js';
import { findCheckout } from './git/checkouts.js';
import { changedPaths, resolveAll } from './git/commits.js';
import { takeOver } from './git/takeover.js';
import type { Preparation } from './jobs/runner.js';
import type { Site } from './repo-context.js';
import { at, type Sites } from './repo-contexts.js';
import { assess, spanOf } from './reviews/assess.js';
import { consult } from './reviews/consult.js';
import { dropBrokenRefs, findTraces, type HeldWork, missingOf, secureWork } from './traces.js';
import { capture } from './workspaces/commit/capture.js';
import { lend } from './workspaces/lend.js';
import { prepare } from './workspaces/prepare.js';
import { regenerate } from './workspaces/regenerate.js';
import { removeWorktrees } from './workspaces/remove.js';

type Performed = { [Name in keyof WorldEffects]: (input: InputOf<Name>) => Promise<OutputOf<Name>> };

/** All that the engine can do to git and to processes, or learn from them. With no `repo`, it is the home one. */
export interface World extends Performed, DeliveryWorld {
  /** Jobs go to the workers of a cluster. */
  isRemote?: boolean;
  prepare(input: Preparation): Promise<OutputOf<'prepare'>>;
  runCheck(order: CheckOrder): Promise<CheckResult>;
  /** From the first of these landed commits to the tip, as one change. */
  spanOf(commits: string[], repo: string | undefined): Promise<Work | undefined>;
  invert(task: string, commit: string): ReturnType<typeof invert>;
  noteRename(task: string, formerly: string[]): Promise<void>;
  spendingOf(key: string, price?: Price): Spending;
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
  findTraces(tasks: string[]): Promise<Map<string, Traces>>;
  secureWork(held: HeldWork[]): Promise<string[]>;
  /** If it is hurried, a long deleting of their files is left to go on by itself. */
  removeWorktrees(held: ReadonlySet<string>, repo: string | undefined, isHurried?: boolean): Promise<void>;
  close(): void;
}

/** It picks the site of each effect, so that no actor need know of more than one repository. */
export function realWorld(sites: Sites, runFolder: string): World {
  const placed =
    <Input extends Keyed, Output>(perform: (site: Site, input: Input) => Promise<Output>) =>
    async (input: Input) =>
      at(input.repo === undefined ? sites.of(input.key) : sites.in(input.repo), (site) => perform(site, input));
  const jobs = () => sites.home.jobs;
  return {
    isRemote: jobs().isRemote,
    ...deliveryWorld(sites),
    resolveBase: placed(resolveBase),
    createBranch: placed((site, { commit }) => createBranch(site, commit)),
    readTip: placed(readTip),
    rebase: placed(rebase),
    prepare: placed((site, input) => site.jobs.prepare?.(input) ?? prepare(site, input)),
    execute: placed(execute),
    lend: placed(lend),
    invert: (task, commit) => at(sites.of(task), (site) => invert(site, task, commit)),
    noteRename: (task, formerly) => noteRename(sites.of(task), task, formerly),
    capture: placed(capture),
    regenerate: placed(regenerate),
    inspect: placed(inspect),
    advance: placed((site, { candidate }) => advance(site, candidate)),
    runCheck: placed(runCheck),
    assess: placed((site, { work }) => assess(site, work)),
    consult: placed(consult),
    findCheckout: placed((site) => findCheckout(site.git, branchRef(site))),
    spanOf: (commits, repo) => at(sites.in(repo), (site) => spanOf(site, commits)),
    spendingOf: (key, price) => spendingOf(sites.of(key), key, price),
    forfeitsOf: (key, price) => forfeitsOf(sites.of(key), key, price),
    stopJobs: (key, halt) => jobs().stop(key, halt),
    stopTask: (task, halt) => jobs().stopTask(task, halt),
    stopAll: (halt) => jobs().stopAll(halt),
    changedPaths: (commits, repo) => changedPaths(sites.in(repo).git, commits),
    async commitsNotIn(commit, repo) {
      const site = sites.in(repo);
      return new Set((await site.git.text(['rev-list', branchRef(site), `^${commit}`, '--'])).split('\n'));
    },
    missingOf: (commits, repo) => missingOf(sites.in(repo), commits),
    takeOver: async () => void (await sites.each((site) => takeOver(site).then(() => dropBrokenRefs(site)))),
    hasStarted: async () => (await sites.each((site) => resolveAll(site.git, [baseRef(site)]))).flat().some(Boolean),
    findTraces: async (tasks) =>
      new Map(await sites.share(tasks, ownerOf, (site, own) => findTraces(site, join(runFolder, 'jobs'), own))),
    secureWork: (held) => sites.share(held, ({ key }) => key, secureWork),
    removeWorktrees: (held, repo, isHurried) => removeWorktrees(sites.in(repo), held, isHurried),
    close: () => jobs().close(),
  };
}
