import type { InputOf, OutputOf, Setback } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { setbackUnlessOk } from '../jobs/report.js';
import { hasFunctionIn } from '../jobs/running-functions.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut, removeUntracked } from './checkout.js';
import { salvage } from './commit/capture.js';
import { copyAndLink } from './dependencies/copy-and-link.js';
import { marksOf } from './dependencies/file-marks.js';
import { fingerprintOf, hasBuild, isInstallInput, recordInstall, restoreInstall } from './dependencies/installed.js';
import { installOrCopy } from './dependencies/shared/install.js';
import { stepsOfSetup } from './dependencies/shared/package-managers.js';
import { putInGit } from './git/jobs-git.js';
import { treeOf } from './git/tree.js';
import { place } from './jobs/confine.js';
import { leftoverOf } from './jobs/leftovers.js';
import { stopServices } from './jobs/services.js';
import type { Placement } from './jobs/situation.js';
import { termsOf } from './jobs/terms.js';
import { birthOf, locate, saveWorktree, type Worktree } from './record.js';
import { createWorktree, discard, emptyTrash, findWorktree } from './register.js';
import { claimSlot } from './slots.js';

type Request = InputOf<'prepare'>;

const cloneOf = ({ git }: RepoContext) => birthOf(git.repository.commonDir);
const isOfThisClone = (ctx: RepoContext, { resetIn }: Worktree) => resetIn === undefined || resetIn === cloneOf(ctx);
const isResumedIn = ({ resetBy = '' }: Worktree, { resume, key }: Request) =>
  resume && ownerOf(resetBy) === ownerOf(key);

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

async function runCommand(
  ctx: RepoContext,
  placement: Placement,
  { key, command, standIn }: { key: string; command: string; standIn?: string },
  what: string,
): Promise<Setback | undefined> {
  const shown = standIn === undefined ? { command } : { command: standIn, shownAs: command };
  const job = await place(ctx, { key, ...shown, timeout: ctx.plan.timeout }, placement);
  return setbackUnlessOk({ ...job, command }, ctx.jobs.folderOf(key), await ctx.jobs.run(job), what);
}

export async function runCommands(
  ctx: RepoContext,
  worktree: Worktree,
  work: Work,
  key: string,
  commands: string[],
  what: string,
  trust?: Placement['trust'],
): Promise<Setback | undefined> {
  const placement = { worktree, base: work.base, terms: termsOf(ctx, key), trust };
  for (const [index, command] of commands.entries()) {
    const setback = await runCommand(ctx, placement, { key: `${key}${index + 1}`, command }, what);
    if (setback) return setback;
  }
  return undefined;
}

/** `setup` gets the user's credentials, as for a private registry, unless a task has changed what it installs. */
async function trustIn(ctx: RepoContext, key: string, base: string, commit: string): Promise<Placement['trust']> {
  const { code, isolation } = termsOf(ctx, key);
  if (code === 'user') return 'user';
  if (code === 'landed' || base === commit || isolation.profile !== 'strict') return 'manifests';
  const changed = await ctx.git.fields(['diff-tree', '-r', '-z', '--name-only', '--no-renames', base, commit]);
  return changed.some(isInstallInput(ctx.plan)) ? undefined : 'manifests';
}

async function reuseOrReplace(ctx: RepoContext, found: Worktree | undefined, request: Request): Promise<Worktree> {
  if (found) {
    await stopServices(ctx, found);
    await salvage(ctx, found);
    const isResumed = isResumedIn(found, request);
    if (found.nested.length > 0 && !isResumed) retire(ctx, found);
    else if (hasFunctionIn(found.path)) saveWorktree({ ...found, isRetired: true });
    else {
      try {
        return await reset(ctx, found, request, isResumed ? 'resumed' : 'reused');
      } catch (error) {
        if (found.nested.length > 0) throw error;
        // The last job's leftovers must not fail this task. If a new worktree fails too, that error is reported.
        discard(ctx, found);
        await emptyTrash(ctx);
      }
    }
  }
  const { worktree: gone } = locate(ctx, request.workspace);
  await stopServices(ctx, gone);
  return reset(ctx, createWorktree(gone.path), request, 'new');
}

export function retire(ctx: RepoContext, worktree: Worktree): void {
  saveWorktree({ ...worktree, isRetired: true });
  const inner = worktree.nested.join(', ');
  ctx.warn(
    worktree.path,
    `${worktree.path} is kept: the work in ${inner} is in no commit. Delete the folder when you are done with it.`,
  );
}

async function reset(
  ctx: RepoContext,
  worktree: Worktree,
  { key, work }: Request,
  use: 'new' | 'reused' | 'resumed',
): Promise<Worktree> {
  const isResumed = use === 'resumed';
  await checkOut(ctx, worktree, work.commit, !isResumed);

  const had = worktree.installed;
  const slot = await claimSlot(ctx, worktree);
  // `setup` may have written its ports into a file.
  const hasOldPorts = had !== undefined && slot !== worktree.slot;
  const wanted = ctx.plan.setup.length > 0 ? await fingerprintOf(ctx, worktree, key) : undefined;
  // A check would test the old build in place of the work.
  const hasOldBuild = !isResumed && (had?.builtFrom ?? work.tree) !== work.tree;
  const fits = had?.fingerprint === wanted && !hasOldPorts && !hasOldBuild;
  if (!fits || (had && !isResumed && !(await restoreInstall(worktree, had)))) worktree.installed = undefined;

  const gitConfig = isResumed ? undefined : worktree.installed?.gitConfig;
  if (gitConfig !== undefined) putInGit(treeOf(ctx, worktree), 'config', gitConfig);

  // A resumed task keeps its ignored files, unless `setup` reruns: they would then count as part of the install.
  const keepsFiles = isResumed && (fits || worktree.nested.length > 0);
  if (!keepsFiles && use !== 'new') {
    saveWorktree(worktree);
    await removeUntracked(ctx, worktree, worktree.installed?.made ?? []);
  }
  worktree.slot = slot;
  saveWorktree(worktree);
  worktree.supplied = [...(keepsFiles ? worktree.supplied : []), ...(await copyAndLink(ctx, worktree))];
  worktree.marks = marksOf(worktree, worktree.supplied, keepsFiles ? worktree.marks : []);
  worktree.resetBy = key;
  worktree.resetTo = work.commit;
  worktree.resetIn = cloneOf(ctx);
  saveWorktree(worktree);
  return worktree;
}
