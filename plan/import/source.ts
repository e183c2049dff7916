import { Refusal } from '../refusal.js';

/** The importers' only access to the disk. Paths are absolute. */
export interface Files {
  /** A file's text, or undefined if there is no such file. */
  read(path: string): string | undefined;
  /** The names in a folder. A folder's name ends in a slash. */
  list(folder: string): string[];
  /** A path for display: relative to the repository's root, if it is inside. */
  shown(path: string): string;
  root: string;
}

/** A file or a folder that may be a task list. A folder has no text. */
export interface Source {
  path: string;
  text: string | undefined;
  files: Files;
}

export const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);

/** Reads a file with its line ends and Unicode normalised, and control characters removed. */
export function sourceAt(files: Files, path: string): Source {
  const text = files
    .read(path)
    ?.replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\ufeff/gu, '')
    .normalize();
  return { path, text, files };
}

export const textAt = (files: Files, path: string) => sourceAt(files, path).text;

export const exists = (files: Files, path: string) =>
  files.list(folderOf(path)).some((name) => name.replace(/\/$/, '') === nameOf(path));

export const byNumber = new Intl.Collator('en', { numeric: true }).compare;

/** The Markdown files in a folder, and in those below it to some depth. */
export function markdownIn(files: Files, folder: string, depth: number): string[] {
  return files
    .list(folder)
    .toSorted(byNumber)
    .flatMap((name) => {
      if (!name.endsWith('/')) return /^[^.].*\.md$/i.test(name) ? `${folder}/${name}` : [];
      return depth > 0 ? markdownIn(files, `${folder}/${name.slice(0, -1)}`, depth - 1) : [];
    });
}

export function badList({ files, path }: Source, message: string, line?: number): Refusal {
  const file = files.shown(path);
  return new Refusal(
    'plan',
    `${file}${line ? `:${line}` : ''}: ${message}`,
    'Nothing was changed. Correct the task list, then try again.',
    [{ file, line, message }],
  );
}
