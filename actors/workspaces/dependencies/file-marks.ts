import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ifThere } from '../../files.js';
import { foldersOf } from '../../globs.js';
import type { Worktree } from '../record.js';

/** Knows a file or a folder again wherever it is moved under the same name, and whatever is written to it. */
function markOf(root: string, path: string): string | undefined {
  const stats = ifThere(() => lstatSync(join(root, path.replace(/\/$/, ''))));
  return stats && `${stats.ino}@${stats.birthtimeMs}/${basename(path)}`;
}

/** The marks given, and those of these paths as they are now. */
export const marksOf = ({ path: root }: Worktree, paths: string[], earlier: string[] = []) => [
  ...new Set([...earlier, ...paths.flatMap((path) => markOf(root, path) ?? [])]),
];

/** Whether a path has one of these marks, or is below a folder that has. */
export function isMarked({ path: root }: Worktree, marks: string[] = []): (path: string) => boolean {
  const known = new Set<string | undefined>(marks);
  const names = new Set(marks.map((mark) => basename(mark)));
  return (path) =>
    [...foldersOf(path), path].some((each) => names.has(basename(each)) && known.has(markOf(root, each)));
}
