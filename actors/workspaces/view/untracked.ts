import { basename } from 'node:path';
import { statIfThere } from '../../files.js';
import { remembered } from '../../git/remembered.js';

/** These only mirror tracked files. */
const isDerived = (path: string) => ['__pycache__', '.DS_Store'].includes(basename(path));

/** The topmost files and folders of the user's checkout that git does not track, ignored or not. */
export const untrackedInCheckout = remembered(
  ({ repository }) => statIfThere(repository.root)?.mtimeMs,
  async (git) => {
    const paths = await git.fields(['ls-files', '-z', '--others', '--directory']);
    return paths.map((path) => path.replace(/\/$/, '')).filter((path) => !isDerived(path));
  },
);
