import { refsOf, workAt } from '../../actors/git/commits.js';
import type { Git } from '../../actors/git/git.js';
import { listRefs } from '../../actors/git/reader.js';
import { latestWorkAmong, slugOf } from '../../actors/names.js';

/** The commit that archiving made of what was left in a task's worktree. The task's own record does not know of it. */
export async function savedWork(git: Git, archive: string, task: string): Promise<string | undefined> {
  const prefix = `${refsOf(`@archive/${archive}`)}/${slugOf(task)}/`;
  const names = (await listRefs(git, prefix)).map(({ ref }) => ref.slice(prefix.length));
  const last = latestWorkAmong(names);
  const work = last?.endsWith('+saved') ? await workAt(git, prefix + last) : undefined;
  return work && work.tree !== work.baseTree ? work.commit : undefined;
}
