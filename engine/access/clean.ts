import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { slugOf } from '../../actors/names.js';
import type { Site } from '../../actors/site.js';
import { sizeOf } from '../../actors/workspaces/folders.js';
import { trashOf } from '../../actors/workspaces/register.js';
import { judgeWorktrees } from '../../actors/workspaces/tidy.js';
import type { View } from '../read/model.js';
import { ownBriefly } from './deliver.js';
import type { Place } from './place.js';
import { readRun } from './reader.js';
import { onlookerSite } from './site.js';

export interface CleanOptions {
  /** Only say what would go. */
  dryRun?: boolean;
  /** Also remove the logs of tasks that have landed or were skipped. */
  logs?: boolean;
}

export interface Cleaning {
  dryRun: boolean;
  removed: Array<{ kind: 'worktree' | 'logs'; path: string; bytes: number }>;
  kept: Array<{ path: string; why: string }>;
  /** The space that it frees. */
  bytes: number;
  warnings: string[];
}

export function heldIn({ tasks, checks, readings }: View): Set<string> {
  return new Set(
    [...tasks.values(), ...checks.values(), ...readings.values()].flatMap(
      ({ context }) => context.holds.workspace ?? [],
    ),
  );
}

async function survey(place: Place, site: Site, view: View, { logs }: CleanOptions) {
  const verdicts = judgeWorktrees(site, heldIn(view));
  const worktrees = [
    ...verdicts.flatMap(({ worktree, keptBecause }) => (keptBecause ? [] : worktree.path)),
    ...trashOf(site),
  ];
  const finished = logs ? [...view.tasks.values()].filter(({ isDone }) => isDone) : [];
  const targets = [
    ...worktrees.map((path) => ({ kind: 'worktree', path }) as const),
    ...finished.map(({ name }) => ({ kind: 'logs', path: join(place.folder, 'jobs', slugOf(name)) }) as const),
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
export async function clean(place: Place, options: CleanOptions): Promise<Cleaning> {
  if (options.dryRun || !existsSync(place.folder)) {
    const { view, plan } = await readRun(place);
    const { removed, kept } = await survey(place, onlookerSite(place, plan), view, options);
    if (options.dryRun || removed.length === 0)
      return { dryRun: Boolean(options.dryRun), removed, kept, bytes: total(removed), warnings: [] };
  }
  return ownBriefly(place, async ({ engine, site, model }) => {
    await engine.rest();
    const planned = await survey(place, site, model.getSnapshot().context, options);
    await engine.world.removeWorktrees(heldIn(model.getSnapshot().context));
    for (const { kind, path } of planned.removed) if (kind === 'logs') rmSync(path, { recursive: true, force: true });
    await engine.store.flushed();
    const { view, kept } = {
      view: model.getSnapshot().context,
      ...(await survey(place, site, model.getSnapshot().context, {})),
    };
    // A worktree that could only be moved aside has freed nothing.
    const stuck = trashOf(site).map((path) => basename(path));
    const isStuck = (path: string) => stuck.some((name) => name.startsWith(`trash-${basename(path)}-`));
    const removed = planned.removed.filter(({ path }) => !existsSync(path) && !isStuck(path));
    return { dryRun: false, removed, kept, bytes: total(removed), warnings: [...view.warnings.values()] };
  });
}
