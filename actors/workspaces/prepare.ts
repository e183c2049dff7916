import type { OutputOf } from '../../machines/effects.js';
import type { Preparation } from '../jobs/runner.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut } from './checkout.js';
import { marksOf } from './dependencies/file-marks.js';
import { fingerprintOf, hasBuild, isInstallInput, recordInstall } from './dependencies/installed.js';
import { installOrCopy } from './dependencies/shared/install.js';
import { stepsOfSetup } from './dependencies/shared/package-managers.js';
import { leftoverOf } from './jobs/leftovers.js';
import type { Placement } from './jobs/situation.js';
import { termsOf } from './jobs/terms.js';
import { saveWorktree, type Worktree } from './record.js';
import { findWorktree } from './register.js';
import { isOfThisClone, isResumedIn, type Request, reuseOrReplace } from './reset.js';
import { runCommand, runCommands } from './run-commands.js';

/** Leaves it to the job runner, if that has a way of its own. */
export const prepareForJobs = (ctx: RepoContext, request: Preparation) =>
  ctx.jobs.prepare?.(request) ?? prepare(ctx, request);

export async function prepare(ctx: RepoContext, request: Request): Promise<OutputOf<'prepare'>> {
  const found = findWorktree(ctx, request.workspace);
  // If this effect is being repeated, `setup` may still be running there.
  const isRepeat = found?.resetBy === request.key && found.resetTo === request.work.commit && isOfThisClone(ctx, found);
  const isPristine = !isRepeat && !(found && isResumedIn(found, request));
  const worktree = isRepeat ? found : await reuseOrReplace(ctx, found, request);
  if (ctx.plan.setup.length === 0 || worktree.installed) return { kind: 'ready' };

  const { key, work, resume } = request;
  let source = work.commit;
  const outcome = await runSetup(ctx, worktree, request, isPristine);
  let setback = outcome && 'kind' in outcome ? outcome : undefined;
  // The agent may be there to repair a broken or conflicted manifest, so fall back to the base's install.
  if (setback?.kind === 'failed' && resume && work.commit !== work.base) {
    const part = partOf(key, 'setupbase');
    source = work.base;
    if (!ctx.jobs.hasStarted(`${part}1`)) await checkOut(ctx, worktree, source);
    const trust = await trustIn(ctx, key, work.base, source);
    setback = await runCommands(ctx, worktree, work, part, ctx.plan.setup, 'setup', trust);
  }
  if (setback) return setback;

  await checkOut(ctx, worktree, source);
  const installed = await recordInstall(ctx, worktree, await fingerprintOf(ctx, worktree, key));
  installed.leftBy = leftoverOf(ctx, partOf(key, 'setup'), stepsOfSetup(ctx.plan));
  if (hasBuild(worktree, installed)) installed.builtFrom = source === work.commit ? work.tree : work.baseTree;
  if (outcome && 'because' in outcome) installed.unsharedBecause = outcome.because;
  if (source !== work.commit) await checkOut(ctx, worktree, work.commit);
  worktree.installed = installed;
  // `setup` may have replaced a copy, as `sed -i` does.
  worktree.marks = marksOf(worktree, worktree.supplied, worktree.marks);
  saveWorktree(worktree);
  return { kind: 'ready' };
}

/** Runs the commands of `setup` on the work's commit. A copy of an earlier install may take the place of the first. */
async function runSetup(ctx: RepoContext, worktree: Worktree, { key, work }: Request, isPristine: boolean) {
  const [command = '', ...later] = stepsOfSetup(ctx.plan);
  const part = partOf(key, 'setup');
  const jobKey = `${part}1`;
  const trust = await trustIn(ctx, key, work.base, work.commit);
  const placement = { worktree, base: work.base, terms: termsOf(ctx, key), trust };
  const run = (standIn?: string) => runCommand(ctx, placement, { key: jobKey, command, standIn }, 'setup');
  // An install that is denied the user's credentials must not get packages that were fetched with them.
  const mayCopy = trust && worktree.nested.length === 0 && !ctx.jobs.hasStarted(jobKey);
  const first = await (mayCopy ? installOrCopy(ctx, { worktree, key, work, isPristine, jobKey, run }) : run());
  if (first && 'kind' in first) return first;
  for (const [index, next] of later.entries()) {
    const setback = await runCommand(ctx, placement, { key: `${part}${index + 2}`, command: next }, 'setup');
    if (setback) return setback;
  }
  return first;
}

/** `setup` gets the user's credentials, as for a private registry, unless a task has changed what it installs. */
async function trustIn(ctx: RepoContext, key: string, base: string, commit: string): Promise<Placement['trust']> {
  const { code, isolation } = termsOf(ctx, key);
  if (code === 'user') return 'user';
  if (code === 'landed' || base === commit || isolation.profile !== 'strict') return 'manifests';
  const changed = await ctx.git.fields(['diff-tree', '-r', '-z', '--name-only', '--no-renames', base, commit]);
  return changed.some(isInstallInput(ctx.plan)) ? undefined : 'manifests';
}
