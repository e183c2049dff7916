import { join } from 'node:path';
import { namesIn } from '../../actors/files.js';
import type { Repository } from '../../actors/git/git.js';

/** Holds a folder for each run. The names that start with a dot are shared by all runs. */
export const runsFolderOf = ({ commonDir }: Repository) => join(commonDir, 'ashore');

export const folderOfRun = (repository: Repository, name: string) => join(runsFolderOf(repository), name);

/** The runs that have their home in this repository, and are not archived. */
export const runNamesIn = (repository: Repository) =>
  namesIn(runsFolderOf(repository))
    .filter((name) => !name.startsWith('.'))
    .sort();
