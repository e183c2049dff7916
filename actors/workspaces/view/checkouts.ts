import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { namesIn, orUndefined, realPath, statIfThere } from '../../files.js';
import { worktreeRecords } from '../../git/checkouts.js';
import type { Git } from '../../git/git.js';
import { remembered } from '../../git/remembered.js';
import { linkedMark } from '../record.js';

/** A folder in which the user works on the repository. An install may lead to any of them. */
export interface Checkout {
  root: string;
  /** Its topmost files and folders that git does not track, ignored or not. */
  untracked: string[];
  /** Its untracked files of variables, such as `.env.local`, which often hold keys. */
  envFiles: string[];
}

/** These only mirror tracked files. */
const isDerived = (path: string) => ['__pycache__', '.DS_Store'].includes(basename(path));

/** The run's own checkout comes first. A stored run's linked worktrees are not the user's. */
export function rootsOf(git: Git): string[] {
  const { root, commonDir } = git.repository;
  const linked = worktreeRecords(git).flatMap(({ gitDir, path }) =>
    path && existsSync(join(path, '.git')) && !existsSync(join(gitDir, linkedMark)) ? realPath(path) : [],
  );
  return [...new Set([root, ...(basename(commonDir) === '.git' ? [dirname(commonDir)] : []), ...linked])];
}

const envFile = /(^|\/)(\.env(rc)?([.-][^/]*)?|[^/]*\.env)$/;
const template = /[.-](example|sample|template|dist)\b[^/]*$/;

/** `entries` are untracked paths. A folder among them is looked into, but not searched, since it may be an install. */
function envFilesAmong(root: string, entries: string[]): string[] {
  const within = (folder: string) => orUndefined(() => namesIn(join(root, folder)))?.map((name) => folder + name);
  return entries
    .flatMap((path) => (path.endsWith('/') ? (within(path) ?? []) : path))
    .filter((path) => envFile.test(path) && !template.test(path))
    .filter((path) => orUndefined(() => statIfThere(join(root, path)))?.isFile());
}

export async function readCheckout(git: Git, root: string): Promise<Checkout> {
  // Another checkout that git cannot read must not stop the run.
  const entries = await git.fields(['-C', root, 'ls-files', '-z', '--others', '--directory'], {
    allow: root === git.repository.root ? [] : [128],
  });
  const untracked = entries.map((path) => path.replace(/\/$/, '')).filter((path) => !isDerived(path));
  return { root, untracked, envFiles: envFilesAmong(root, entries) };
}

export const usersCheckouts = remembered(
  ({ repository }) => statIfThere(repository.root)?.mtimeMs,
  (git) => Promise.all(rootsOf(git).map((root) => readCheckout(git, root))),
);
