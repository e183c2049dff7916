import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { slugOf } from '../../actors/names.js';
import type { RepoContexts } from '../../actors/repo-contexts.js';
import { sizeOf } from '../../actors/workspaces/folders.js';
import { trashOf } from '../../actors/workspaces/register.js';
import { judgeWorktrees } from '../../actors/workspaces/remove.js';
import { repoNamedIn } from '../../machines/check/context.js';
import { ownerOf } from '../../machines/keys.js';
import type { Plan } from '../../plan/plan.js';
import { repoOf, reposOf } from '../../plan/repositories.js';
import { cleanRemote } from '../cluster/clean.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import type { View } from '../read/model.js';
import { planWithFixes } from '../read/status.js';
import { withStoppedEngine } from './send-command.js';

export interface CleanOptions {
  /** Only say what would go. */
  dryRun?: boolean;
  /** Also remove the logs of tasks that have landed or were skipped. */
  logs?: boolean;
}

export interface Cleaning {
  dryRun: boolean;
  removed: Array<{ kind: 'worktree' | 'logs' | 'refs'; path: string; bytes: number }>;
  kept: Array<{ path: string; why: string }>;
  /** The space that is freed. */
  bytes: number;
  warnings: string[];
}

/** The workspaces that are in use in one repository. */
function heldIn({ tasks, checks, readings }: View, plan: Plan, repo: string | undefined): Set<string> {
  return new Set(
    [...tasks.values(), ...checks.values(), ...readings.values()].flatMap(({ name, context }) => {
      const named = 'request' in context ? repoNamedIn(context.request) : undefined;
      return ((named ?? repoOf(plan, ownerOf(name))) === repo && context.holds.workspace) || [];
    }),
  );
}

async function survey(location: RunLocation, contexts: RepoContexts, view: View, { logs }: CleanOptions) {
  const verdicts = contexts.all.flatMap((ctx) => judgeWorktrees(ctx, heldIn(view, contexts.plan, ctx.plan.repo)));
  const worktrees = [
    ...verdicts.flatMap(({ worktree, keptBecause }) => (keptBecause ? [] : worktree.path)),
    ...contexts.all.flatMap(trashOf),
  ];
  const finished = logs ? [...view.tasks.values()].filter(({ isDone }) => isDone) : [];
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

const total = (removed: Cleaning['removed']) => removed.reduce((sum, { bytes }) => sum + bytes, 0);

/** Removes the run's idle worktrees. Its refs, its branch and its history stay. */
export async function clean(location: RunLocation, options: CleanOptions): Promise<Cleaning> {
  if (options.dryRun || !existsSync(location.folder)) {
    const { view, plan } = await readRun(location);
    const contexts = await readOnlyContexts(location, planWithFixes(plan, view));
    const { removed, kept } = await survey(location, contexts, view, options);
    removed.push(...(await cleanRemote(location, true)).removed);
    if (options.dryRun || removed.length === 0)
      return { dryRun: Boolean(options.dryRun), removed, kept, bytes: total(removed), warnings: [] };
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
    return { dryRun: false, removed, kept, bytes: total(removed), warnings };
  });
}
