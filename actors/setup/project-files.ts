import { Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';

/** The files of the user's checkout that are committed or could be, from its root. */
export const projectFiles = (repository: Repository) =>
  new Git(repository, '').fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
