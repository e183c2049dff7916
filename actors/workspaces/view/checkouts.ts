import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { realPath, statIfThere } from '../../files.js';
import { worktreeRecords } from '../../git/checkouts.js';
import type { Git } from '../../git/git.js';
import { remembered } from '../../git/remembered.js';
import { linkedMark } from '../record.js';

/** A folder in which the user works on the repository. An install may lead to any of them. */
export interface Checkout {
  root: string;
  /** Its topmost files and folders that git does not track, ignored or not. */
  untracked: string[];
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

export const usersCheckouts = remembered(
  ({ repository }) => statIfThere(repository.root)?.mtimeMs,
  (git) =>
    Promise.all(
      rootsOf(git).map(async (root, index): Promise<Checkout> => {
        // Another checkout that git cannot read must not stop the run.
        const paths = await git.fields(['-C', root, 'ls-files', '-z', '--others', '--directory'], {
          allow: index > 0 ? [128] : [],
        });
        return { root, untracked: paths.map((path) => path.replace(/\/$/, '')).filter((path) => !isDerived(path)) };
      }),
    ),
);
