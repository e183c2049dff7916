import { borrowedRefsOf, updateRefs } from '../../git/commits.js';
import type { Git } from '../../git/git.js';
import type { RepoContext } from '../../repo-context.js';

/** A ref that a workspace gets a copy of. `target` is set if it is symbolic, as `origin/HEAD` is. */
export interface LentRef {
  object: string;
  name: string;
  target: string;
}

const lent = ['heads', 'tags', 'remotes', 'notes', 'replace'].map((kind) => `refs/${kind}`);

/** Each pin is a file that is synced to disk, so a repository with more refs than this has only its newest pinned. */
const mostPins = 300;

export async function refsToLend(git: Git, gitDir: string, flags: string[] = []): Promise<LentRef[]> {
  const format = '--format=%(objectname) %(refname) %(symref)';
  const listing = await git.text(['for-each-ref', format, ...flags, ...lent], { env: { GIT_DIR: gitDir } });
  return [...listing.matchAll(/^(\S+) (\S+) (.*)$/gm)].map(([, object = '', name = '', target = '']) => ({
    object,
    name,
    target,
  }));
}

/** The objects that this process has pinned, or is pinning. */
const pins = new WeakMap<Git, Map<string, Promise<void>>>();

/** Keeps `git gc` from deleting what a workspace's refs and HEAD name, even if the user deletes or rewrites a branch. */
export async function pin({ git, plan }: RepoContext, head: string, refs: LentRef[]): Promise<void> {
  const known = pins.get(git) ?? new Map<string, Promise<void>>();
  pins.set(git, known);
  const newest = ['--sort=-creatordate', `--count=${mostPins}`];
  const chosen = refs.length > mostPins ? await refsToLend(git, git.repository.commonDir, newest) : refs;
  // A commit that ashore made is under a ref already.
  const objects = [...new Set([head, ...chosen.map(({ object }) => object)])].filter((id) => !git.recent.startAt(id));
  const fresh = objects.filter((id) => !known.has(id));
  const updates = fresh.map((id) => `update ${borrowedRefsOf(plan.name)}${id} ${id}`);
  const pinning = updateRefs(git, updates);
  for (const id of fresh) known.set(id, pinning);
  await Promise.all(objects.map((id) => known.get(id))).catch((error) => {
    pins.delete(git);
    throw error;
  });
}

/** Call this once the run has no workspace. */
export async function unpinAll({ git, plan }: RepoContext): Promise<void> {
  pins.delete(git);
  const deletions = await git.text(['for-each-ref', '--format=delete %(refname)', borrowedRefsOf(plan.name)]);
  await updateRefs(git, deletions.split('\n').filter(Boolean));
}
