import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { InputOf, Setback } from '../../../../machines/effects.js';
import { messageOf } from '../../../../plan/refusal.js';
import { jobFiles, readStop } from '../../../jobs/folder.js';
import { tailOf } from '../../../jobs/report.js';
import type { RepoContext } from '../../../repo-context.js';
import { ownFolderOf, type Worktree } from '../../record.js';
import { fileTime } from '../installed.js';
import { keepInstall, keptInstallsOf, takeInstall } from './copies.js';
import { inspectInstall } from './inspect.js';
import { type Recipe, recipeIn, type Unfit } from './recipe.js';

interface Order extends Pick<InputOf<'prepare'>, 'key' | 'work'> {
  worktree: Worktree;
  /** Nothing that an earlier job did is left in the workspace. */
  isPristine: boolean;
  /** The key of the job for the first command of `setup`. */
  jobKey: string;
  /** Runs that command, or another in its place. */
  run(standIn?: string): Promise<Setback | undefined>;
}

/** The installs that this process is making for others too, and those that it found unfit. */
const underWay = new Map<string, Promise<unknown>>();
const unfit = new Map<string, Unfit>();

const afterCopy = ({ manager, scripts }: Recipe) =>
  [
    "echo 'The packages were copied from an earlier install of the same manifests.'",
    ...scripts.map(({ name }) => `${manager.name} run ${name}`),
  ].join(' && ');

async function installAndKeep(ctx: RepoContext, { worktree, work, jobKey, run }: Order, recipe: Recipe) {
  const began = await fileTime(join(ownFolderOf(worktree), 'setup-began'));
  const setback = await run();
  if (setback) return setback;
  try {
    const output = tailOf(jobFiles(ctx.jobs.folderOf(jobKey)).log, 1024 * 1024);
    const install = await inspectInstall(ctx, worktree, recipe, { began, output });
    if ('because' in install) return install;
    await keepInstall(ctx, worktree, recipe.id, work.commit, install);
    return undefined;
  } catch (error) {
    return { because: `it could not be copied (${messageOf(error)})` };
  }
}

/**
 * Does the work of the first command of `setup`, by copying an earlier install if that gives the same result. Returns a
 * setback if it failed, and otherwise why no other workspace will get a copy, if that is known.
 */
export async function installOrCopy(ctx: RepoContext, order: Order): Promise<Setback | Unfit | undefined> {
  const { worktree, key, work, isPristine, run } = order;
  const recipe = await recipeIn(ctx, worktree, key);
  if ('because' in recipe) return (await run()) ?? recipe;

  const name = join(keptInstallsOf(ctx), recipe.id);
  const other = underWay.get(name);
  while (other && underWay.get(name) === other && !readStop(ctx.jobs.folderOf(key)))
    await Promise.race([other, sleep(100)]);
  if (await takeInstall(ctx, worktree, recipe.id, work.base).catch(() => false)) return run(afterCopy(recipe));

  // Only an install that ran none of a task's change is kept.
  if (!isPristine || work.commit !== work.base || unfit.has(name)) return (await run()) ?? unfit.get(name);
  // Another workspace began while this one was looking. If this one has waited once, it does not queue again.
  if (underWay.has(name)) return other ? run() : installOrCopy(ctx, order);
  const installing = installAndKeep(ctx, order, recipe).then((result) => {
    if (result && 'because' in result) unfit.set(name, result);
    return result;
  });
  const forget = () => underWay.delete(name);
  underWay.set(name, installing.then(forget, forget));
  return installing;
}
