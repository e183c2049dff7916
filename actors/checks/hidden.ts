import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expandHome } from '../../plan/home.js';
import { oncePerPlan } from '../../plan/once-per-plan.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { lstatIfThere, realPath, statIfThere, tryLink } from '../files.js';
import { foldersOf } from '../globs.js';
import { jobFiles } from '../jobs/folder.js';
import { pathOfKey } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { isAtOrBelow } from '../sandbox/rules.js';

// A `hidden` check's files are laid over the workspace while it runs. No job can read their folder, the check's log or
// another job's workspace.

const pathOf = ({ git }: RepoContext, written: string) => realPath(resolve(git.repository.root, expandHome(written)));

const hiddenIn = oncePerPlan((plan) => [
  ...new Set([plan, ...plan.tasks].flatMap(({ verify }) => verify.flatMap(({ hidden }) => hidden ?? []))),
]);

export const hasHiddenChecks = (plan: Plan) => hiddenIn(plan).length > 0;

export const hiddenFoldersOf = (ctx: RepoContext) => hiddenIn(ctx.plan).map((written) => pathOf(ctx, written));

function filesIn(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => !/(^|\/)\.git(\/|$)/.test(path) && statIfThere(join(folder, path))?.isFile()).sort();
}

export async function requireHiddenFolders(ctx: RepoContext): Promise<void> {
  const { git, plan } = ctx;
  const { root } = git.repository;
  for (const written of hiddenIn(plan)) {
    const folder = pathOf(ctx, written);
    const refuse = (what: string, remedy: string) => new Refusal('plan', `"hidden" names ${written}, ${what}.`, remedy);
    if (!statIfThere(folder)?.isDirectory())
      throw refuse('which is not a folder', 'Make it, with its files at the paths that they get in the repository.');
    if (isAtOrBelow(root, folder)) throw refuse('which holds the repository', 'Give the files a folder of their own.');
    if (filesIn(folder).length === 0) throw refuse('which has no files', 'Put the tests in it, or remove "hidden".');
    if (plan.link.some((path) => isAtOrBelow(folder, join(root, path))))
      throw refuse('which "link" gives to every agent', 'Move the folder.');
    const listing = ['--literal-pathspecs', 'ls-files', '-z', '--', relative(root, folder)];
    if (isAtOrBelow(folder, root) && (await git.fields(listing)).length > 0)
      throw refuse(
        'which git tracks, so every agent has it',
        'Move the folder out of the repository, and commit that.',
      );
  }
}

/** A pass counts only for the same files. */
export function digestOfHidden(ctx: RepoContext, written: string): string {
  const [folder, hash] = [pathOf(ctx, written), createHash('sha256')];
  for (const path of filesIn(folder)) hash.update(`${path}\0`).update(readFileSync(join(folder, path)));
  return hash.digest('hex');
}

/** The agent's commit may have a link on the way, which is replaced and never followed. */
function clearWayTo(workspace: string, path: string): string {
  for (const folder of foldersOf(path).map((each) => join(workspace, each))) {
    if (lstatIfThere(folder)?.isDirectory()) continue;
    rmSync(folder, { force: true });
    mkdirSync(folder);
  }
  rmSync(join(workspace, path), { recursive: true, force: true });
  return join(workspace, path);
}

/** Copies the files into the workspace, and makes the job's log a link to a folder that no job can read. */
export function layHidden(ctx: RepoContext, key: string, written: string, workspace: string): void {
  const folder = pathOf(ctx, written);
  for (const path of filesIn(folder)) copyFileSync(join(folder, path), clearWayTo(workspace, path));
  const { log } = jobFiles(ctx.jobs.folderOf(key));
  const target = join(ctx.runFolder, 'hidden', `${pathOfKey(key)}.log`);
  for (const each of [log, target]) mkdirSync(dirname(each), { recursive: true });
  tryLink(relative(dirname(log), target), log);
}

export function removeHidden(ctx: RepoContext, written: string, workspace: string): void {
  for (const path of statIfThere(workspace) ? filesIn(pathOf(ctx, written)) : []) clearWayTo(workspace, path);
}

export const isHiddenLog = (log: string) => lstatIfThere(log)?.isSymbolicLink() === true;
