import { short } from '../../../machines/short.js';
import { listed } from '../../../plan/warnings.js';
import { refsOf } from '../commits.js';
import type { Git } from '../git.js';
import { keptCommits } from '../reader.js';

/** Names the warning for the commits that others put on top of this one, which was the run's latest. */
export const foreignAfter = (commit: string) => `foreign ${commit}`;

/**
 * A warning that names the commits on the branch since `since` that the run did not make, or null if there are none.
 * Anyone can write a trailer, so a commit is the run's only if one of its refs holds it.
 */
export async function warningOfForeign(git: Git, run: string, branch: string, since: string): Promise<string | null> {
  const args = ['log', '--no-show-signature', '--first-parent', '--reverse', '--format=%H "%s" by %an'];
  // A sync may move the branch straight to a commit of the base.
  const range = [`${since}..refs/heads/${branch}`, '--not', `--glob=${refsOf(run)}/stood`];
  const lines = (await git.text([...args, ...range, '--'])).split('\n').filter(Boolean);
  const own = lines.length > 0 ? await keptCommits(git, run) : new Set();
  const foreign = lines.flatMap((line) => {
    const [commit = ''] = line.split(' ', 1);
    return own.has(commit) ? [] : short(commit) + line.slice(commit.length, commit.length + 200);
  });
  if (foreign.length === 0) return null;
  const what = foreign.length === 1 ? 'a commit' : `${foreign.length} commits`;
  return `${branch} has ${what} that ashore did not make: ${listed(foreign)}. Nothing lands on it, or is delivered, unless the checks pass with it.`;
}
