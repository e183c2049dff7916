import { chmodSync, lstatSync, readdirSync, type Stats } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { codeOf, ifThere } from '../files.js';

/** Visits everything at or below the paths, without following links. `visit` returns whether to count and enter it. */
export async function walk(root: string, paths: string[], visit: (path: string, stats: Stats) => boolean) {
  const pending = paths.map((path) => join(root, path.replace(/\/$/, '')));
  let count = 0;
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const here = path;
    const stats = ifReadable(() => lstatSync(here));
    if (!stats || !visit(path, stats)) continue;
    const names = stats.isDirectory() ? ifReadable(() => readdirSync(here)) : [];
    for (const name of names ?? []) pending.push(`${path}/${name}`);
    if (++count % 2000 === 0) await setImmediate();
  }
  return count;
}

/** A job can leave unreadable files, as a container that runs as root does. */
function ifReadable<Result>(read: () => Result): Result | undefined {
  try {
    return ifThere(read);
  } catch (error) {
    if (['EACCES', 'ENAMETOOLONG'].includes(String(codeOf(error)))) return undefined;
    throw error;
  }
}

export async function sizeOf(path: string): Promise<number> {
  let bytes = 0;
  await walk(path, ['.'], (_, stats) => {
    bytes += stats.blocks * 512;
    return true;
  });
  return bytes;
}

/**
 * Deletes a folder, including read-only ones such as Go's module cache, without following links. After `patience` ms,
 * the deletion continues in the background.
 */
export async function removeFolder(folder: string, patience?: number): Promise<void> {
  // Node's own rm takes four times as long over a large worktree.
  const options = { cwd: '/', stdio: 'ignore', detached: true, cleanup: false, reject: false } as const;
  const removing = execa('rm', ['-rf', '--', folder], options);
  const ended = await (patience ? Promise.race([removing, sleep(patience, undefined, { ref: false })]) : removing);
  if (!ended) return removing.unref();
  if (!ended.failed) return;
  await walk(folder, ['.'], (path, stats) => {
    // Files keep their modes: they may be hard links into a package manager's store.
    if (stats.isDirectory() && stats.uid === process.getuid?.()) ifThere(() => chmodSync(path, 0o700));
    return true;
  });
  await rm(folder, { recursive: true, force: true });
}
