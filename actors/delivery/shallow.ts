import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readOwnJson, replaceJsonDurably, textIfThere } from '../files.js';
import { Git } from '../git/git.js';
import { type Marked, marksOn } from '../git/trailers.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { withScratchFolder } from '../scratch.js';
import type { Upstream } from './lines.js';
import { refusalOfRemote } from './remote.js';

// A shallow clone lacks the commits whose trailers show that a task is done. Their messages are fetched into a scratch
// repository, so that the user's clone stays shallow. What lies behind a commit never changes, so that is done once.

const timeout = 15 * 60_000;

async function fetchMarks({ git }: RepoContext, { remote, branch }: Upstream, edges: string[]) {
  const { root, commonDir } = git.repository;
  return withScratchFolder(async (scratch): Promise<Marked[]> => {
    const format = await git.text(['rev-parse', '--show-object-format']);
    await Git.asUser(scratch, ['init', '--quiet', '--bare', `--object-format=${format}`]);
    // The clone's settings name the remote, and may hold its credentials.
    const settings = [`--git-dir=${scratch}`, '-c', `include.path=${join(commonDir, 'config')}`];
    const only = ['--quiet', '--filter=tree:0', '--no-tags', '--no-recurse-submodules', '--no-auto-gc', '--refmap='];
    const args = [...settings, 'fetch', ...only, '--', remote, `refs/heads/${branch}:refs/fetched`];
    const { failure } = await Git.asUser(root, args, { env: git.markEnv, timeout });
    if (failure)
      throw refusalOfRemote(
        failure,
        `This clone is shallow, and the history that shows which tasks are done could not be fetched: ${failure.split('\n', 1)}`,
        `Try again when ${remote} can be reached. To run tasks that may be done already, set "repeat: true" in the plan.`,
      );
    const whole = new Git({ root: scratch, commonDir: scratch });
    const marks = [];
    // The edge stands for the commits behind it, since the clone can name only that.
    for (const edge of edges)
      for (const mark of await marksOn(whole, [`${edge}^@`])) marks.push({ ...mark, commit: edge });
    return marks;
  });
}

/** The marks in the history that a shallow clone has cut off. With no `upstream` to ask, only those fetched earlier. */
export async function marksBeyondClone(ctx: RepoContext, tip: string, upstream: () => Promise<Upstream | undefined>) {
  const { git } = ctx;
  const cut = textIfThere(join(git.repository.commonDir, 'shallow'));
  if (!cut) return [];
  const roots = (await git.text(['rev-list', '--max-parents=0', tip, '--'])).split('\n');
  const edges = roots.filter((commit) => cut.includes(commit)).sort();
  const path = join(git.repository.commonDir, 'ashore', '.shallow', `${digest(edges)}.json`);
  const known = edges.length === 0 ? [] : readOwnJson<Marked[]>(path);
  const from = known ? undefined : await upstream();
  if (!from) return known ?? [];

  const marks = await fetchMarks(ctx, from, edges);
  mkdirSync(dirname(path), { recursive: true });
  await replaceJsonDurably(path, marks);
  return marks;
}
