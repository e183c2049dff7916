import { Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';

/** Lists the files in the user's checkout that git tracks or does not ignore. */
export const projectFiles = (repository: Repository) =>
  new Git(repository, '').fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
