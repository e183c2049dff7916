import { existsSync, lstatSync, readFileSync, rmSync, type Stats, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Plan } from '../../../plan/plan.js';
import { lstatIfThere } from '../../files.js';
import { foldersOf, isWithin, matcher } from '../../globs.js';
import { currentBoot } from '../../jobs/processes.js';
import { digest } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { walk } from '../folders.js';
import { withSubmodules } from '../git/submodules.js';
import { inside, optionsOf, treeOf } from '../git/tree.js';
import { termsOf } from '../jobs/terms.js';
import { type Installed, ownFolderOf, type Worktree } from '../record.js';
import { stampOfCopies } from './copy-and-link.js';
import { marksOf } from './file-marks.js';
import { isGeneratorInput, namesOf, wordsIn } from './generator-inputs.js';

/** Lockfiles, manifests and tool versions: the files that an install is made from. */
export const installInput =
  /(^|\/)([^/]*[.-]lock(b|file|\.\w+)?|npm-shrinkwrap\.json|package\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc\.yml|\.nvmrc|\.tool-versions|\.python-version|(requirements|constraints)[^/]*\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|go\.(mod|sum)|Cargo\.toml|Gemfile|[^/]*\.gemspec|pom\.xml|[^/]*\.gradle(\.kts)?|composer\.json|mix\.exs)$/;

/** Whether a path may decide what `setup` installs. */
export function isInstallInput({ setup, generated }: Plan): (path: string) => boolean {
  const words = new Set(setup.flatMap(wordsIn));
  const isGenerated = matcher(Object.keys(generated));
  return (path) => installInput.test(path) || namesOf(path).some((name) => words.has(name)) || isGenerated(path);
}

/** Changes when `setup` must run again: with its commands or variables, with a file that it may read, or with a reboot. */
export async function fingerprintOf(ctx: RepoContext, worktree: Worktree, key: string): Promise<string> {
  const [isInput, isSource] = [isInstallInput(ctx.plan), isGeneratorInput(ctx.plan, worktree.path)];
  const entries = await ctx.git.fields(['ls-files', '-z', '--stage'], inside(ctx, worktree));
  // An installed folder becomes an input once a commit has a file in it.
  const isAmongInstalled = isWithin(worktree.installed?.made.filter((path) => path.endsWith('/')) ?? []);
  const inputs = entries.filter((entry) => {
    const path = entry.slice(entry.indexOf('\t') + 1);
    return isInput(path) || isSource(path) || isAmongInstalled(path);
  });
  // An install is not synced to disk, so a power cut may leave it incomplete.
  return digest([
    ctx.plan.setup,
    inputs,
    await stampOfCopies(ctx),
    currentBoot(),
    ...Object.entries(termsOf(ctx, key).env),
  ]);
}

/** Returns the file system's time, which lags the system clock, and waits until later writes get a later time. */
export async function fileTime(path: string): Promise<number> {
  const touch = () => {
    writeFileSync(path, '.');
    return lstatSync(path).mtimeMs;
  };
  const first = touch();
  while (touch() === first) await setImmediate();
  return first;
}

/** The lines of `git status` for what is untracked or ignored, in submodules too. */
export async function untrackedIn(ctx: RepoContext, worktree: Worktree, detail: 'all' | 'normal'): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--ignored=matching', '--ignore-submodules=all'];
  const lists = (await withSubmodules(ctx.git, treeOf(ctx, worktree))).map(async (tree) => {
    const folder = relative(worktree.path, tree.path);
    const entries = await ctx.git.fields([...args, `--untracked-files=${detail}`], optionsOf(tree));
    return entries.map((entry) => entry.slice(0, 3) + join(folder, entry.slice(3)));
  });
  return (await Promise.all(lists)).flat().filter((entry) => /^(\?\?|!!) /.test(entry));
}

/** Records what `setup` has just made. Copied files count too, since `setup` may have written to them. */
export async function recordInstall(ctx: RepoContext, worktree: Worktree, fingerprint: string): Promise<Installed> {
  let entries = await untrackedIn(ctx, worktree, 'all');
  // Record a large unignored install by its folders, not by its thousands of files.
  if (entries.filter((entry) => entry.startsWith('??')).length > 200)
    entries = await untrackedIn(ctx, worktree, 'normal');

  const made = entries.map((entry) => entry.slice(3));
  const unignored = made.filter((path, index) => entries[index]?.startsWith('??') && !worktree.supplied.includes(path));
  const count = await walk(worktree.path, made, () => true);
  const at = await fileTime(join(ownFolderOf(worktree), 'setup-ended'));
  const config = join(worktree.path, '.git/config');
  const gitConfig = lstatIfThere(config)?.isFile() ? readFileSync(config, 'utf8') : undefined;
  return { fingerprint, at, made, unignored, marks: marksOf(worktree, made), count, gitConfig };
}

const buildFolder = /^(dist|build|out|lib|\.next|\.output)$/;

/** A Prisma client is made only from its schema, which is an input of `setup`. */
const generatedCode = /(^|\/)(__generated__\/|generated\/(?!prisma\/))|\.gen(erated)?\.\w+$/;

/** Whether `setup` left generated code, or a build at the root or in a package. Any source file may have gone into it. */
export function hasBuild({ path: root, supplied }: Worktree, { made }: Installed): boolean {
  const isSupplied = isWithin(supplied);
  const isPackage = (folder: string) => folder === '.' || existsSync(join(root, folder, 'package.json'));
  const isBuild = (folder: string) => buildFolder.test(basename(folder)) && isPackage(dirname(folder));
  return made
    .filter((path) => !path.includes('node_modules/') && !isSupplied(path.replace(/\/$/, '')))
    .some((path) => generatedCode.test(path) || foldersOf(path).some(isBuild));
}

/** Removes what jobs added to the install, such as caches. Returns false if they changed or removed any of it. */
export async function restoreInstall({ path: root }: Worktree, { made, at, count }: Installed): Promise<boolean> {
  let isIntact = true;
  const left = await walk(root, made, (path, stats) => {
    if (stats.birthtimeMs > at) rmSync(path, { recursive: true, force: true });
    else if (!stats.isDirectory() && stats.mtimeMs > at) isIntact = false;
    return stats.birthtimeMs <= at;
  });
  return isIntact && left === count;
}

/** `mv`, `cp -p` and `tar` keep the mtime. The ctime of a hard link into a package store moves with every other install. */
export const changeTimeOf = (stats: Stats) => (stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs);

/** Whether a file was written, or put where it is, after `setup` had ended. */
export function isNewerThanInstall({ path: root, installed }: Worktree, path: string): boolean {
  const stats = lstatIfThere(join(root, path));
  return stats !== undefined && changeTimeOf(stats) > (installed?.at ?? 0);
}

/** Paths to exclude from `git add`. A plain file that `setup` made and the task then changed belongs to the task. */
export function providedPaths(worktree: Worktree): string[] {
  const { supplied, installed } = worktree;
  const isAdopted = (path: string) =>
    !path.endsWith('/') && installed?.unignored.includes(path) && isNewerThanInstall(worktree, path);
  return [...supplied, ...(installed?.made ?? []).filter((path) => !isAdopted(path))];
}
