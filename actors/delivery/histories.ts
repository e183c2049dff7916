import QuickLRU from 'quick-lru';
import { resolveAll } from '../git/commits.js';
import type { Git } from '../git/git.js';
import { type Logged, logOf, type Marked, marksIn } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';

// Each look at the base asks about every task that the run has landed. A commit and its history never change, so git's
// answers are remembered, and a run of months does not pay for all its past at each look.

export interface MarkedCommit extends Logged {
  marks: Marked[];
}

interface Memory {
  /** By tip, whether it has each commit that was asked about. */
  held: QuickLRU<string, Map<string, boolean>>;
  commits: QuickLRU<string, MarkedCommit>;
}

const memories = new WeakMap<Git, Memory>();

function memoryOf(git: Git): Memory {
  const memory = memories.get(git) ?? {
    held: new QuickLRU({ maxSize: 6 }),
    commits: new QuickLRU({ maxSize: 20_000 }),
  };
  memories.set(git, memory);
  return memory;
}

const listed = async (git: Git, revisions: string[], flags: string[] = []) =>
  (await git.text(['rev-list', '--ignore-missing', ...flags, '--stdin'], { input: `${revisions.join('\n')}\n` }))
    .split('\n')
    .filter(Boolean);

/**
 * Returns a test of whether `tip` has one of these commits. All are given by their hashes. A commit that git has pruned
 * is in no history.
 */
export async function heldBy(
  { git }: RepoContext,
  tip: string,
  commits: string[],
): Promise<(commit: string) => boolean> {
  if (commits.length === 0) return () => false;
  const { held } = memoryOf(git);
  const answers = held.get(tip) ?? new Map<string, boolean>();
  held.set(tip, answers);
  const asked = [...new Set(commits.filter((commit) => !answers.has(commit)))];
  if (asked.length > 0) {
    const known = new Set(await resolveAll(git, asked));
    const others = new Set(await listed(git, [...asked, `^${tip}`]));
    for (const commit of asked) answers.set(commit, known.has(commit) && !others.has(commit));
  }
  return (commit) => answers.get(commit) === true;
}

/** The commits of these revisions, parents first, without merges. A revision that starts with `^` excludes. */
export async function markedLogOf({ git }: RepoContext, revisions: string[]): Promise<MarkedCommit[]> {
  const { commits } = memoryOf(git);
  const hashes = await listed(git, revisions, ['--topo-order', '--reverse', '--no-merges']);
  const found = new Map(hashes.map((hash) => [hash, commits.get(hash)]));
  const unread = hashes.filter((hash) => !found.get(hash));
  for (const logged of unread.length > 0 ? await logOf(git, unread, ['--no-walk']) : []) {
    const marked = { ...logged, marks: marksIn(logged.commit, logged.message) };
    found.set(logged.commit, marked);
    commits.set(logged.commit, marked);
  }
  return hashes.map((hash) => found.get(hash)).filter((each) => each !== undefined);
}
