import { basename, join } from 'node:path';
import { lstatIfThere } from '../../files.js';
import { foldersOf } from '../../globs.js';
import type { Worktree } from '../record.js';

/** A mark identifies a file or folder even after it is edited, or moved under the same name. */
function markOf(root: string, path: string): string | undefined {
  const stats = lstatIfThere(join(root, path.replace(/\/$/, '')));
  return stats && `${stats.ino}@${stats.birthtimeMs}/${basename(path)}`;
}

/** Returns the current marks of the paths, added to `earlier`. */
export const marksOf = ({ path: root }: Worktree, paths: string[], earlier: string[] = []) => [
  ...new Set([...earlier, ...paths.flatMap((path) => markOf(root, path) ?? [])]),
];

/** Returns a test for whether a path, or a folder above it, has one of these marks. */
export function isMarked({ path: root }: Worktree, marks: string[] = []): (path: string) => boolean {
  const known = new Set<string | undefined>(marks);
  const names = new Set(marks.map((mark) => basename(mark)));
  return (path) =>
    [...foldersOf(path), path].some((each) => names.has(basename(each)) && known.has(markOf(root, each)));
}
