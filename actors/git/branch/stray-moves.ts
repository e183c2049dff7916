import type { RepoContext } from '../../repo-context.js';
import type { GitOptions } from '../git.js';
import { branchRef } from './refs.js';

/**
 * Takes back what an executor did to the integration branch by switching to it, which would otherwise pass for a
 * person's commits and get round the checks. Such a move is in the branch's reflog and in that worktree's alike.
 */
export async function undoStrayMoves(ctx: RepoContext, worktree: GitOptions): Promise<void> {
  const movesOf = async (ref: string) => {
    const format = ['--no-show-signature', '--date=unix', '--format=%H %gd %gs'];
    const text = await ctx.git.text(['log', '-g', '-1000', ...format, ref, '--'], { ...worktree, allow: [128] });
    return [...text.matchAll(/^(\w+) \S+@\{(\d+)\} ?(.*)$/gm)].map(([, commit = '', at, why]) => ({
      commit,
      why,
      id: `${commit} ${at} ${why}`,
    }));
  };
  const [moves, made] = await Promise.all([movesOf(branchRef(ctx)), movesOf('HEAD')]);
  // Both logs begin with a move that has no message, perhaps to the same commit in the same second.
  const strays = new Set(made.flatMap(({ id, why }) => (why ? id : [])));
  const [now, before] = [moves[0], moves.find(({ id }) => !strays.has(id))];
  if (!now || !before || now.commit === before.commit) return;
  await ctx.git.text([
    'update-ref',
    '-m',
    "ashore: undo an executor's move",
    branchRef(ctx),
    before.commit,
    now.commit,
  ]);
}
