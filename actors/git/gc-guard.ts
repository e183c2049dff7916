import { join } from 'node:path';
import { statIfThere } from '../files.js';
import type { Git } from './git.js';

/** Like git, we take an older `gc.pid` for that of a `git gc` that died. */
const longestCollection = 12 * 3600_000;

function isCollecting({ repository }: Git): boolean {
  const began = statIfThere(join(repository.commonDir, 'gc.pid'))?.mtimeMs;
  return began !== undefined && Date.now() - began < longestCollection;
}

/**
 * Throws unless a commit that was just put under a ref has all its objects. `git gc --prune=now` deletes whatever had
 * no ref when it looked. A gc that is still running may delete more, but spares a new pack.
 */
export async function requireWhole(git: Git, commit: string, parents: string[]): Promise<void> {
  const pack = join(git.repository.commonDir, 'objects/pack/pack');
  const args = isCollecting(git) ? ['pack-objects', '--revs', pack] : ['rev-list', '--objects', '--stdin'];
  const input = `${[commit, ...parents.map((parent) => `^${parent}`)].join('\n')}\n`;
  await git.text([...args, '--quiet', '--missing=allow-promisor'], { input });
}
