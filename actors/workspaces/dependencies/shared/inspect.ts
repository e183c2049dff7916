import { readFileSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { execa } from 'execa';
import { lstatIfThere } from '../../../files.js';
import type { RepoContext } from '../../../repo-context.js';
import { walk } from '../../folders.js';
import type { Worktree } from '../../record.js';
import { changeTimeOf, untrackedIn } from '../installed.js';
import type { Recipe, Unfit } from './recipe.js';

/** An install that would be the same in any workspace. Its paths are relative to the workspace. */
export interface Portable {
  folders: string[];
  /** The files in which the workspace's path must be replaced. */
  pathHolders: string[];
  /** The number of files and folders, and their size. */
  count: number;
  bytes: number;
}

/** The job that has just installed: the file system's time before it, and what it printed. */
interface Witness {
  began: number;
  output: string;
}

/** Returns the first path at or below these that `isMeant` picks. */
async function find(root: string, paths: string[], isMeant: (path: string, stats: Stats) => boolean) {
  let found: string | undefined;
  await walk(root, paths, (absolute, stats) => {
    const path = absolute.slice(root.length + 1);
    if (found === undefined && isMeant(path, stats)) found = path;
    return found === undefined;
  });
  return found;
}

function leadsOut(root: string, link: string): boolean {
  const target = readlinkSync(join(root, link));
  return isAbsolute(target) || relative(root, join(root, dirname(link), target)).startsWith('..');
}

async function filesWith(root: string, folders: string[], texts: string[]): Promise<string[]> {
  const args = ['-rlF', ...texts.flatMap((text) => ['-e', text]), '--', ...folders];
  const found = await execa('grep', args, { cwd: root, env: { LC_ALL: 'C' }, lines: true, reject: false });
  if (found.failed && found.exitCode !== 1) throw new Error(found.shortMessage);
  return found.stdout;
}

/**
 * Judges an install before any other job has run in its workspace. The package manager's receipt divides its time in
 * two. What came before must lie in `node_modules`, which is copied. What came after, from the project's own scripts,
 * must lie outside, since each workspace runs those itself.
 */
export async function inspectInstall(
  ctx: RepoContext,
  worktree: Worktree,
  { manager, scripts, packages }: Recipe,
  { began, output }: Witness,
): Promise<Portable | Unfit> {
  const root = worktree.path;
  const receipts = manager.receipts.flatMap((name) => lstatIfThere(join(root, 'node_modules', name))?.ctimeMs ?? []);
  if (receipts.length === 0) return { because: `${manager.name} left no node_modules/${manager.receipts[0]}` };
  const ended = scripts.length > 0 ? Math.max(...receipts) : Infinity;
  // A setting such as `ignore-scripts` may have turned a script off.
  const wasShown = (command: string) => ['>', '$'].some((mark) => output.includes(`${mark} ${command.split('\n')[0]}`));
  const unseen = scripts.find(({ command }) => !wasShown(command));
  if (unseen) return { because: `${manager.name} did not show that it ran the script "${unseen.name}"` };

  const made = (await untrackedIn(ctx, worktree, 'normal')).map((entry) => entry.slice(3).replace(/\/$/, ''));
  const folders = made.filter((path) => basename(path) === 'node_modules' && packages.includes(dirname(path)));
  if (!folders.includes('node_modules')) return { because: 'node_modules has tracked files' };
  const others = [...made.filter((path) => !folders.includes(path)), '.git/config', '.git/hooks'];
  const stray = await find(root, others, (_, stats) =>
    [stats.birthtimeMs, changeTimeOf(stats)].some((time) => time > began && time <= ended),
  );
  if (stray) return { because: `the install wrote ${stray}` };

  let [count, bytes] = [0, 0];
  const isHolder = (path: string) => manager.pathHolders?.test(path) === true;
  let escaping: string | undefined;
  const late = await find(root, folders, (path, stats) => {
    count++;
    bytes += stats.blocks * 512;
    if (stats.isSymbolicLink() && leadsOut(root, path)) escaping = path;
    // pnpm sets the modes of programs after its receipt.
    return (stats.mode & 0o100 ? stats.mtimeMs : changeTimeOf(stats)) > ended && !isHolder(path);
  });
  if (escaping) return { because: `${escaping} leads out of the worktree` };
  if (late) return { because: `a script of the project wrote ${late}` };

  // This name is part of every workspace's path, and survives the ways in which a path is escaped.
  const telltales = [basename(dirname(ctx.worktrees)), 'ASHORE_'];
  const isOurOwn = (path: string) => `/${path}`.includes('/node_modules/ashore/');
  const pathHolders = (await filesWith(root, folders, telltales)).filter((path) => !isOurOwn(path));
  const isMovable = (path: string) => {
    const rest = readFileSync(join(root, path), 'utf8').replaceAll(root, '');
    return !rest.includes('\uFFFD') && !telltales.some((text) => rest.includes(text));
  };
  const bound = pathHolders.find((path) => !isHolder(path) || !isMovable(path));
  return bound ? { because: `${bound} depends on its worktree` } : { folders, pathHolders, count, bytes };
}
