import { constants, copyFileSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { lstatIfThere, namesIn, textIfThere } from '../../files.js';
import { foldersOf } from '../../globs.js';
import { ownMark } from '../record.js';
import type { LentRef } from './borrowed.js';
import { configOf, type Settings } from './settings.js';
import { ownIndex, type Tree } from './tree.js';

// The `.git` of a workspace is a repository of its own, which borrows the objects of the user's. A job may have put a
// link anywhere in it, so ashore writes it as plain files, follows no link there, and runs no git on it.

const roleFile = 'ashore.config';

export const credentialsFileOf = ({ own }: Pick<Tree, 'own'>) => join(own, 'credentials.config');

/** What a job, or a git that was killed, can leave half done. */
const leftovers = /\.lock$|^(rebase-merge|rebase-apply|sequencer|(MERGE|BISECT)_.*|(CHERRY_PICK|REVERT|REBASE)_HEAD)$/;

const remove = (path: string) => rmSync(path, { recursive: true, force: true });

function makeFolder(path: string): void {
  const stats = lstatIfThere(path);
  if (stats?.isDirectory()) return;
  if (stats) remove(path);
  mkdirSync(path);
}

/** Frees a path for a new file, and returns it. */
function clear({ path }: Tree, name: string): string {
  for (const folder of foldersOf(`.git/${name}`)) makeFolder(join(path, folder));
  const file = join(path, '.git', name);
  if (lstatIfThere(file)) remove(file);
  return file;
}

export const putInGit = (tree: Tree, name: string, text: string) =>
  writeFileSync(clear(tree, name), text, { flag: 'wx' });

const alternates = 'objects/info/alternates';
const objectsOf = ({ gitDir }: Tree) => `${join(gitDir, 'objects')}\n`;

export const borrowObjects = (tree: Tree) => putInGit(tree, alternates, objectsOf(tree));

export const hasOwnGit = ({ path }: Tree) => lstatIfThere(join(path, '.git', ownMark)) !== undefined;

/** Lets whoever works in the tree push and sign, until the next checkout. */
export function trust(tree: Tree, { trusted }: Settings): void {
  if (hasOwnGit(tree)) putInGit(tree, roleFile, trusted);
}

const folders = ['', 'refs', 'hooks', 'info', 'objects', 'objects/info'];

/**
 * Removes all at or below a name in `.git` but the usual folders and exact copies of these files, and takes those out of
 * `files`. Deleting everything, to write most of it again, takes several times as long.
 */
function prune(tree: Tree, name: string, files: Map<string, string>): void {
  const path = join(tree.path, '.git', name);
  const stats = lstatIfThere(path);
  if (!stats) return;
  const text = files.get(name);
  const isPlain = stats.isFile() && stats.nlink === 1 && (stats.mode & 0o700) === 0o600;
  if (stats.isDirectory() && folders.includes(name) && (stats.mode & 0o700) === 0o700)
    for (const inner of namesIn(path)) prune(tree, join(name, inner), files);
  else if (isPlain && text !== undefined && stats.size === Buffer.byteLength(text) && textIfThere(path) === text)
    files.delete(name);
  else remove(path);
}

function create(tree: Tree, settings: Settings): void {
  const folder = join(tree.path, '.git');
  const credentials = credentialsFileOf(tree);
  if (settings.credentials) writeFileSync(credentials, settings.credentials, { mode: 0o600 });
  else rmSync(credentials, { force: true });
  const files = new Map([
    ['config', configOf(settings, relative(folder, credentials), roleFile)],
    ...['info/exclude', 'info/attributes', 'shallow'].flatMap((name): Array<[string, string]> => {
      const text = textIfThere(join(tree.gitDir, name));
      return text === undefined ? [] : [[name, text]];
    }),
    [alternates, objectsOf(tree)],
    [roleFile, settings.restricted],
    [ownMark, ''],
  ]);
  prune(tree, '', files);
  for (const name of folders) makeFolder(join(folder, name));
  for (const [name, text] of files) putInGit(tree, name, text);
}

interface Lending {
  commit: string;
  refs: LentRef[];
  settings: Settings;
  /** Keep the stash, branches and settings that earlier jobs made. */
  keeps: boolean;
}

/** Makes the jobs' git show a clean checkout of the commit that ashore's index holds. */
export function writeJobsGit(tree: Tree, { commit, refs, settings, keeps }: Lending): void {
  const folder = join(tree.path, '.git');
  if (keeps && lstatIfThere(folder)?.isDirectory() && hasOwnGit(tree)) {
    for (const name of namesIn(folder)) if (leftovers.test(name)) remove(join(folder, name));
    putInGit(tree, roleFile, settings.restricted);
  } else create(tree, settings);

  putInGit(tree, 'HEAD', `${commit}\n`);
  putInGit(tree, 'packed-refs', refs.map(({ object, name, target }) => (target ? '' : `${object} ${name}\n`)).join(''));
  for (const { name, target } of refs) if (target) putInGit(tree, name, `ref: ${target}\n`);
  const index = clear(tree, 'index');
  copyFileSync(ownIndex(tree), index, constants.COPYFILE_EXCL);
  // Git compares the index's time with its entries', to find files that changed within the same second.
  const { mtime } = statSync(ownIndex(tree));
  utimesSync(index, mtime, mtime);
}
