import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { findRepository } from '../../actors/git/repository.js';
import { slugOf } from '../../actors/names.js';
import type { RepoContexts } from '../../actors/repo-contexts.js';
import { keptInstallsOf } from '../../actors/workspaces/dependencies/shared/copies.js';
import { sizeOf } from '../../actors/workspaces/folders.js';
import { trashOf } from '../../actors/workspaces/register.js';
import { judgeWorktrees } from '../../actors/workspaces/remove.js';
import { repoNamedIn } from '../../machines/check/context.js';
import { ownerOf } from '../../machines/keys.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { repoOf, reposOf } from '../../plan/repositories.js';
import { cleanRemote } from '../cluster/clean.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { folderOfRun, runNamesIn } from '../locate/runs-folder.js';
import { readRun } from '../observe/stored-run.js';
import { locationOfFolder } from '../past/archives.js';
import { cleanArchives } from '../past/clean-archives.js';
import type { View } from '../read/model.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import type { Cleaning, CleanOptions } from './cleaning.js';
import { withStoppedEngine } from './send-command.js';

/** The workspaces that are in use in one repository. */
function heldIn({ tasks, checks, readings, steps }: View, plan: Plan, repo: string | undefined): Set<string> {
  return new Set(
    [...tasks.values(), ...checks.values(), ...readings.values(), ...steps.values()].flatMap(({ name, context }) => {
      const named = 'request' in context ? repoNamedIn(context.request) : undefined;
      return ((named ?? repoOf(plan, ownerOf(name))) === repo && context.holds.workspace) || [];
    }),
  );
}

async function survey(location: RunLocation, contexts: RepoContexts, view: View, { logs }: CleanOptions) {
  const verdicts = contexts.all.flatMap((ctx) => judgeWorktrees(ctx, heldIn(view, contexts.plan, ctx.plan.repo)));
  const worktrees = [
    ...verdicts.flatMap(({ worktree, keptBecause }) => (keptBecause ? [] : worktree.path)),
    ...contexts.all.flatMap((ctx) => [keptInstallsOf(ctx), ...trashOf(ctx)]),
  ];
  // A step's job may still run, and its folder is all that shows that it has.
  const stepping = new Set([...view.steps.values()].flatMap(({ name, isDone }) => (isDone ? [] : ownerOf(name))));
  const finished = logs ? [...view.tasks.values()].filter(({ name, isDone }) => isDone && !stepping.has(name)) : [];
  const targets = [
    ...worktrees.map((path) => ({ kind: 'worktree', path }) as const),
    ...finished.map(({ name }) => ({ kind: 'logs', path: join(location.folder, 'jobs', slugOf(name)) }) as const),
  ];
  const removed: Cleaning['removed'] = [];
  for (const target of targets.filter(({ path }) => existsSync(path)))
    removed.push({ ...target, bytes: await sizeOf(target.path) });
  return {
    removed,
    kept: verdicts.flatMap(({ worktree, keptBecause: why }) => (why ? { path: worktree.path, why } : [])),
  };
}

/** Removes the run's idle worktrees. Its refs, its branch and its history stay. */
async function cleanRun(location: RunLocation, options: CleanOptions): Promise<Cleaning> {
  if (options.dryRun || !existsSync(location.folder)) {
    const { view, plan } = await readRun(location);
    const contexts = await readOnlyContexts(location, withOwnTasks(plan, view));
    const { removed, kept } = await survey(location, contexts, view, options);
    removed.push(...(await cleanRemote(location, true)).removed);
    if (options.dryRun || removed.length === 0) return together(options.dryRun, [{ removed, kept }]);
  }
  return withStoppedEngine(location, async ({ contexts, view, idle, world, store }) => {
    await idle.untilIdle();
    const planned = await survey(location, contexts, view(), options);
    for (const repo of reposOf(contexts.plan)) await world.removeWorktrees(heldIn(view(), contexts.plan, repo), repo);
    for (const { kind, path } of planned.removed) if (kind === 'logs') rmSync(path, { recursive: true, force: true });
    await store.flushed();
    const { kept } = await survey(location, contexts, view(), {});
    // A worktree that could only be moved aside has freed nothing.
    const stuck = contexts.all.flatMap(trashOf);
    const isStuck = (path: string) =>
      stuck.some((name) => name.startsWith(join(dirname(path), `trash-${basename(path)}-`)));
    const removed = planned.removed.filter(({ path }) => !existsSync(path) && !isStuck(path));
    const remote = await cleanRemote(location);
    removed.push(...remote.removed);
    const warnings = [...view().warnings.values(), ...remote.warnings];
    return together(false, [{ removed, kept, warnings }]);
  });
}

function together(dryRun = false, parts: Array<Pick<Cleaning, 'removed' | 'kept'> & Partial<Cleaning>>): Cleaning {
  const removed = parts.flatMap((part) => part.removed);
  const [kept, warnings] = [parts.flatMap((part) => part.kept), parts.flatMap((part) => part.warnings ?? [])];
  return { dryRun, removed, kept, bytes: removed.reduce((sum, { bytes }) => sum + bytes, 0), warnings };
}

/** A run with a live engine is passed over, and named. */
const unlessBusy = (location: RunLocation, options: CleanOptions) =>
  cleanRun(location, options).catch((error) =>
    error instanceof Refusal
      ? { removed: [], kept: [{ path: location.folder, why: error.message }] }
      : Promise.reject(error),
  );

export async function clean(location: RunLocation, options: CleanOptions): Promise<Cleaning> {
  if (options.all) return cleanAll({ ...options, repo: location.repository.root }, location);
  if (options.olderThan === undefined) return cleanRun(location, options);
  return together(options.dryRun, [await unlessBusy(location, options), await cleanArchives(location, options)]);
}

/** `clean --all`. It needs no plan. `own` is a run that only its program can open. */
export async function cleanAll(
  { repo = '.', ...options }: CleanOptions & { repo?: string } = {},
  own?: RunLocation,
): Promise<Cleaning> {
  const repository = await findRepository(resolve(repo));
  const parts = [];
  for (const name of runNamesIn(repository))
    parts.push(
      await unlessBusy(own?.name === name ? own : locationOfFolder(repository, folderOfRun(repository, name)), options),
    );
  return together(options.dryRun, [...parts, await cleanArchives({ repository }, options)]);
}
