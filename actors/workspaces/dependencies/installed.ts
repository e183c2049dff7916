import { lstatSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { lstatIfThere } from '../../files.js';
import { foldersOf, isWithin, matcher } from '../../globs.js';
import { currentBoot } from '../../jobs/processes.js';
import { digest } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { walk } from '../folders.js';
import type { Installed, Worktree } from '../record.js';
import { inside, requireGitDir } from '../register.js';
import { checkedOutSubmodules } from '../submodules.js';
import { stampOfCopies } from './copy-and-link.js';
import { marksOf } from './file-marks.js';

/** Lockfiles, manifests and tool versions: the files that an install is made from. */
const installInput =
  /(^|\/)([^/]*[.-]lock(b|file|\.\w+)?|npm-shrinkwrap\.json|package\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc\.yml|\.nvmrc|\.tool-versions|\.python-version|(requirements|constraints)[^/]*\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|go\.(mod|sum)|Cargo\.toml|Gemfile|[^/]*\.gemspec|pom\.xml|[^/]*\.gradle(\.kts)?|composer\.json|mix\.exs)$/;

/** Changes when `setup` must run again: with its commands, with a file that it may read, or with a reboot. */
export async function fingerprintOf(ctx: RepoContext, worktree: Worktree): Promise<string> {
  const { setup, generated } = ctx.plan;
  const words = new Set(
    setup.flatMap((command) => command.split(/[\s"';&|()<>=]+/)).map((word) => word.replace(/^(\.\.?\/)+/, '')),
  );
  const isGenerated = matcher(Object.keys(generated));
  const entries = await ctx.git.fields(['ls-files', '-z', '--stage'], inside(ctx, worktree));
  // A command may `cd` first, so match any suffix of the path. An extra install is the lesser harm.
  const isNamed = (path: string) =>
    words.has(path) || foldersOf(path).some((folder) => words.has(path.slice(folder.length + 1)));
  // An installed folder becomes an input once a commit has a file in it.
  const isAmongInstalled = isWithin(worktree.installed?.made.filter((path) => path.endsWith('/')) ?? []);
  const inputs = entries.filter((entry) => {
    const path = entry.slice(entry.indexOf('\t') + 1);
    return installInput.test(path) || isNamed(path) || isGenerated(path) || isAmongInstalled(path);
  });
  // An install is not synced to disk, so a power cut may leave it incomplete.
  return digest([setup, inputs, await stampOfCopies(ctx), currentBoot()]);
}

/** Returns the file system's time, which lags the system clock, and waits until later writes get a later time. */
async function fileTime(path: string): Promise<number> {
  const touch = () => {
    writeFileSync(path, '.');
    return lstatSync(path).mtimeMs;
  };
  const first = touch();
  while (touch() === first) await setImmediate();
  return first;
}

/** Records what `setup` has just made. Copied files count too, since `setup` may have written to them. */
export async function recordInstall(ctx: RepoContext, worktree: Worktree, fingerprint: string): Promise<Installed> {
  const submodules = await checkedOutSubmodules(ctx.git, worktree.path);
  const status = async (untracked: string) => {
    const args = ['status', '--porcelain', '-z', '--no-renames', '--ignored=matching', '--ignore-submodules=all'];
    const lists = ['', ...submodules].map(async (folder) => {
      const options = folder ? { cwd: join(worktree.path, folder) } : inside(ctx, worktree);
      const entries = await ctx.git.fields([...args, `--untracked-files=${untracked}`], options);
      return entries.map((entry) => entry.slice(0, 3) + join(folder, entry.slice(3)));
    });
    return (await Promise.all(lists)).flat().filter((entry) => /^(\?\?|!!) /.test(entry));
  };
  let entries = await status('all');
  // Record a large unignored install by its folders, not by its thousands of files.
  if (entries.filter((entry) => entry.startsWith('??')).length > 200) entries = await status('normal');

  const made = entries.map((entry) => entry.slice(3));
  const unignored = made.filter((path, index) => entries[index]?.startsWith('??') && !worktree.supplied.includes(path));
  const count = await walk(worktree.path, made, () => true);
  const at = await fileTime(join(requireGitDir(ctx, worktree.path), 'ashore-setup'));
  return { fingerprint, at, made, unignored, marks: marksOf(worktree, made), count };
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

/** Whether a file was written, or put where it is, after `setup` had ended. */
export function isNewerThanInstall({ path: root, installed }: Worktree, path: string): boolean {
  const stats = lstatIfThere(join(root, path));
  if (!stats) return false;
  // `mv`, `cp -p` and `tar` keep the mtime. The ctime of a hard link into a package store moves with every other install.
  return (stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs) > (installed?.at ?? 0);
}

/** Paths to exclude from `git add`. A plain file that `setup` made and the task then changed belongs to the task. */
export function providedPaths(worktree: Worktree): string[] {
  const { supplied, installed } = worktree;
  const isAdopted = (path: string) =>
    !path.endsWith('/') && installed?.unignored.includes(path) && isNewerThanInstall(worktree, path);
  return [...supplied, ...(installed?.made ?? []).filter((path) => !isAdopted(path))];
}
