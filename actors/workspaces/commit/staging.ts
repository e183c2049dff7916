import { existsSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Work } from '../../../machines/values.js';
import type { Task } from '../../../plan/plan.js';
import { findToolFolders, isCacheFile, isNamedBy, mayBeCoreDump } from '../../checks/debris.js';
import { isFixture } from '../../checks/edits/kinds.js';
import { lstatIfThere, readBytes, statIfThere } from '../../files.js';
import { asFields, type GitOptions } from '../../git/git.js';
import { isWithin } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { isMarked, marksOf } from '../dependencies/file-marks.js';
import { isNewerThanInstall } from '../dependencies/installed.js';
import type { Worktree } from '../record.js';

/** A worktree whose content `git add --all` has staged in our own index. */
export interface Staging {
  ctx: RepoContext;
  worktree: Worktree;
  /** The options that make git use that index. */
  own: GitOptions;
  start: Work;
  /** The paths excluded from `git add`. */
  except: string[];
  /** The options that make git use the executor's index, if the executor has written to it. */
  theirs: GitOptions | undefined;
}

interface Staged {
  path: string;
  /** The mode and blob at the start. `mode` is the current mode. */
  was: string;
  blob: string;
  mode: string;
}

/** Corrects the index where `git add --all` staged something other than what the executor meant. Returns the debris. */
export async function correctStaging(staging: Staging, task: Task): Promise<string[]> {
  const { ctx, worktree, own, start } = staging;
  await followIgnoredFiles(staging);
  await stageAmongInstalled(staging);

  const fields = await ctx.git.fields(['diff-index', '--cached', '-z', '--no-renames', start.tree], own);
  const changes = fields.flatMap((field, index) => {
    const [, was = '', mode = '', blob = ''] = /^:(\d+) (\d+) (\w+)/.exec(field) ?? [];
    return index % 2 === 0 ? { was, mode, blob, path: fields[index + 1] ?? '' } : [];
  });
  await unstageMoved(staging, changes);
  if (existsSync(join(worktree.path, '.gitattributes'))) await unstageConversions(staging, changes);
  // A worker does not know the task's `files`. The coordinator commits its work again.
  return ctx.terms ? [] : unstageDebris(staging, task, changes);
}

async function unstageDebris(staging: Staging, task: Task, changes: Staged[]): Promise<string[]> {
  const { ctx, worktree, start } = staging;
  const added = changes.filter(({ was }) => was === '000000');
  const paths = added.map(({ path }) => path);
  const found = await findToolFolders(ctx.git, task, start.base, paths);
  const folders = found.flatMap(({ folder, mayBeMeant }) => (mayBeMeant ? [] : `${folder}/`));
  const isDump = (path: string) =>
    mayBeCoreDump(path) && readBytes(join(worktree.path, path), 0, 8000).bytes.includes(0);
  const isLitter = ({ path, mode }: Staged) =>
    mode === '100644' && (isCacheFile(path) || isDump(path)) && !isFixture(path) && !isNamedBy(task, path);
  const debris = [...folders, ...added.filter(isLitter).map(({ path }) => path)];
  await unstage(staging, paths.filter(isWithin(debris)));
  return debris;
}

async function updateIndex({ ctx, own }: Staging, how: string[], entries: string[]): Promise<void> {
  if (entries.length === 0) return;
  await ctx.git.text(['update-index', '-z', ...how], { ...own, input: asFields(entries) });
}

const stage = (staging: Staging, paths: string[]) => updateIndex(staging, ['--add', '--stdin'], paths);
const unstage = (staging: Staging, paths: string[]) => updateIndex(staging, ['--force-remove', '--stdin'], paths);

/** Whether an ignored file is tracked is up to the executor, which says so with `git add --force` or `git rm --cached`. */
async function followIgnoredFiles(staging: Staging): Promise<void> {
  const { ctx, worktree, own, except } = staging;
  const listing = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  // Ignore an unreadable index.
  const theirs = staging.theirs && (await ctx.git.fields(listing, staging.theirs).catch(() => undefined));
  if (!theirs) return;
  const ours = new Set(await ctx.git.fields(listing, own));

  const [isLeftOut, isSupplied] = [isWithin(except), isWithin(worktree.supplied)];
  const isTaskWork = (path: string) => !isLeftOut(path) || (!isSupplied(path) && isNewerThanInstall(worktree, path));
  const isFile = (path: string) => lstatIfThere(join(worktree.path, path))?.isDirectory() === false;
  const missed = theirs.filter((path) => isTaskWork(path) && isFile(path) && (!ours.has(path) || isLeftOut(path)));
  await stage(staging, missed);
  for (const path of theirs) ours.delete(path);
  await unstage(staging, [...ours]);
}

const packageFolder = /(^|\/)(node_modules|bower_components|vendor|\.?venv|site-packages|__pycache__)\//;

/**
 * Stages the task's files in folders that `setup` filled, such as generated sources. `git add` skipped those folders.
 */
async function stageAmongInstalled(staging: Staging): Promise<void> {
  const { ctx, worktree, own } = staging;
  const holdsPackages = (folder: string) =>
    packageFolder.test(folder) ||
    ['pyvenv.cfg', 'conda-meta'].some((mark) => existsSync(join(worktree.path, folder, mark)));
  const folders = worktree.installed?.unignored.filter((path) => path.endsWith('/') && !holdsPackages(path)) ?? [];
  if (folders.length === 0) return;
  const args = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--modified', '--exclude-standard', '--'];
  const isSupplied = isWithin(worktree.supplied);
  const isTaskWork = (path: string) =>
    !path.endsWith('/') && !packageFolder.test(path) && !isSupplied(path) && isNewerThanInstall(worktree, path);
  await stage(staging, (await ctx.git.fields([...args, ...folders], own)).filter(isTaskWork));
}

/** Whether a new file is the same as the user's own at that path, or a link to it. */
function isCopyOf({ ctx, worktree }: Staging, { path, mode }: Staged, supplied: string): boolean {
  if (basename(path) !== basename(supplied)) return false;
  const [found, original] = [join(worktree.path, path), join(ctx.git.repository.root, supplied)];
  if (mode === '120000') return readlinkSync(found) === original;
  const stats = mode.startsWith('100') ? statIfThere(original) : undefined;
  if (!stats?.isFile() || stats.size === 0 || stats.size !== statSync(found).size) return false;
  return readFileSync(found).equals(readFileSync(original));
}

/** Unstages files from `copy`, `link` and `setup` that the task moved, perhaps out of an ignore rule's reach. */
async function unstageMoved(staging: Staging, changes: Staged[]): Promise<void> {
  const { ctx, worktree } = staging;
  const wasSupplied = isMarked(worktree, worktree.marks);
  const wasInstalled = isMarked(worktree, worktree.installed?.marks);
  const isInPlace = isWithin(worktree.installed?.made ?? []);
  const isTaskWork = (path: string) =>
    isInPlace(path) || (!packageFolder.test(path) && isNewerThanInstall(worktree, path));

  const moved: string[] = [];
  for (const change of changes.filter(({ was }) => was === '000000')) {
    const { path, mode } = change;
    if (wasSupplied(path) || (wasInstalled(path) && !isTaskWork(path))) {
      moved.push(path);
      continue;
    }
    const sources = worktree.supplied.filter((each) => isCopyOf(staging, change, each));
    if (sources.some((source) => mode === '120000' || !existsSync(join(worktree.path, source)))) {
      moved.push(path);
      // The file was copied and its source deleted. A later attempt gets the source again, and must still see a move.
      worktree.marks = marksOf(worktree, [path], worktree.marks);
    } else if (sources.length > 0) {
      // Making the copy may be the task itself, so only warn.
      ctx.warn(`copied ${path}`, `A task's commit has ${path}, which is the same as your untracked ${sources[0]}.`);
    }
  }
  await unstage(staging, moved);
}

/**
 * `git add` converts an untouched file that was committed with CRLF before it was marked `text`. Keep that change only
 * if the task changed the attributes, or used git and changed nothing else.
 */
async function unstageConversions(staging: Staging, changes: Staged[]): Promise<void> {
  const { ctx, own, theirs } = staging;
  const edited = changes.filter(
    ({ was, mode, path }) => was === mode && mode.startsWith('100') && !/^"|[\r\n]/.test(path),
  );
  if (edited.length === 0 || changes.some(({ path }) => basename(path) === '.gitattributes')) return;

  const input = edited.map(({ path }) => `${path}\n`).join('');
  const blobs = (await ctx.git.text(['hash-object', '--no-filters', '--stdin-paths'], { ...own, input })).split('\n');
  const untouched = edited.filter(({ blob }, index) => blob === blobs[index]);
  if (theirs && untouched.length === changes.length) return;
  const entries = untouched.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`);
  await updateIndex(staging, ['--index-info'], entries);
}
