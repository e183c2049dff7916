import { basename } from 'node:path';
import prettyBytes from 'pretty-bytes';
import type { Work } from '../../machines/values.js';
import type { Task } from '../../plan/plan.js';
import { absentAt } from '../git/commits.js';
import type { Git } from '../git/git.js';
import { foldersOf, isException, matcher } from '../globs.js';
import { addedPaths, type ChangedFile, type Objection } from './change.js';

const largestNew = 5 * 1024 * 1024;
/** GitHub refuses a file that is larger. */
const largestAny = 100 * 1024 * 1024;

const madeByTools =
  /(^|\/)(node_modules|bower_components|__pycache__|__pypackages__|site-packages|[^/]+\.(egg|dist)-info|vendor\/bundle|\.(eggs|tox|nox|(pytest|mypy|ruff)_cache|hypothesis|gradle|npm|pnpm-store|parcel-cache|turbo|next|nuxt|svelte-kit|angular|dart_tool|nyc_output|cache|terraform))$/;
/** A virtual environment, a conda environment, a cache that tags itself, or a report of coverage. */
const toolsMark =
  /^(.+)\/(pyvenv\.cfg|conda-meta\/history|CACHEDIR\.TAG|lcov-report\/index\.html|coverage-final\.json)$/;
/** Some projects commit these on purpose. */
const vendorsMark =
  /^(.+?)\/((?<=vendor\/)(modules\.txt|autoload\.php)|(?<=Pods\/)Manifest\.lock|(?<=\.yarn\/cache\/).+\.zip|[^/]+\.dist-info\/RECORD)$/;
const isAmongTests = (folder: string) => /(^|\/)(_*fixtures?_*|testdata|tests?|__tests__)\//.test(folder);

export const isCacheFile = (path: string) => /^\.(eslintcache|stylelintcache|coverage|DS_Store)$/.test(basename(path));

export const mayBeCoreDump = (path: string) =>
  /^((vg)?core(\.[\w-]+)?\.\d[\d.]*|core|.+\.(core|hprof|dmp))$/.test(basename(path));

/** Whether `files` names the path. A glob that covers a whole folder above it does not. */
export function isNamedBy({ files = [] }: Task, path: string): boolean {
  const names = files.filter((pattern) => !isException(pattern));
  const isOfFile = (pattern: string) => /[^*]/.test(basename(pattern)) && !foldersOf(path).some(matcher([pattern]));
  return names.some(
    (pattern) => (isOfFile(pattern) && matcher([pattern])(path)) || `/${pattern}/`.includes(`/${basename(path)}/`),
  );
}

/** The folders of packages or caches that these new files are in, and that the base lacks. */
export async function findToolFolders(git: Git, task: Task, base: string, added: string[]) {
  const vendored = new Set(added.flatMap((path) => vendorsMark.exec(path)?.[1] ?? []));
  const marked = new Set(added.flatMap((path) => toolsMark.exec(path)?.[1] ?? []));
  const isOfTool = (folder: string) => madeByTools.test(folder) || marked.has(folder) || vendored.has(folder);
  const folders = [...new Set(added.flatMap((path) => foldersOf(path).filter(isOfTool).slice(0, 2)))].filter(
    (folder) =>
      ![...foldersOf(folder).filter(isOfTool), folder].some((each) => isNamedBy(task, each)) && !folder.includes('\n'),
  );
  const isNew = await absentAt(git, base, folders);
  const mayBeMeant = (folder: string) =>
    vendored.has(folder) || (isAmongTests(folder) && /(modules|packages)$/.test(folder));
  // A package in a folder of packages that the base has is as meant as that folder.
  const isTopmost = (folder: string) => !foldersOf(folder).some((each) => isNew.has(each) || madeByTools.test(each));
  return [...isNew].filter(isTopmost).map((folder) => ({ folder, mayBeMeant: mayBeMeant(folder) }));
}

async function findLargeFiles(git: Git, task: Task, files: ChangedFile[]): Promise<Objection[]> {
  const moved = new Set(files.flatMap(({ before }) => before?.blob ?? []));
  const fresh = files.filter(({ after }) => after?.mode.startsWith('10') && !moved.has(after.blob));
  if (fresh.length === 0) return [];
  const input = fresh.map(({ after }) => `${after?.blob}\n`).join('');
  const sizes = (await git.text(['cat-file', '--batch-check=%(objectsize)'], { input })).split('\n').map(Number);
  return fresh.flatMap(({ path, status }, index) => {
    const [size = 0, most] = [sizes[index], status === 'added' ? largestNew : largestAny];
    if (size <= most || isNamedBy(task, path)) return [];
    const evidence = `It is ${prettyBytes(size)}. Delete it, or store it with Git LFS. To let it through, name it in the task's "files".`;
    return { title: `${path} is larger than ${most / 1024 / 1024} MB`, file: path, evidence };
  });
}

/** Finds the debris that may be meant, and that the commit therefore did not leave out. */
export async function findStrayFiles(git: Git, task: Task, work: Work, files: ChangedFile[]): Promise<Objection[]> {
  const folders = (await findToolFolders(git, task, work.base, addedPaths(files))).map(({ folder }) => ({
    title: `${folder} is a new folder of installed packages or caches`,
    file: folder,
    evidence: 'Delete it, or have git ignore it. To let it through, name it in the task\'s "files".',
  }));
  return [...folders, ...(await findLargeFiles(git, task, files))];
}
