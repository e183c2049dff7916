import { runName } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { isAncestor, keepCommit } from '../git/commits.js';
import { mergeCommits } from '../git/merge-tree.js';
import type { RepoContext } from '../repo-context.js';

export type Tip = Pick<Work, 'commit' | 'tree'>;

export const mergeTrees = ({ git }: RepoContext, ours: string, theirs: string) => mergeCommits(git, ours, theirs);

/** It runs no hooks. */
export async function commitMerge(ctx: RepoContext, tree: string, parents: string[], message: string): Promise<Tip> {
  const signing = (await ctx.signsCommits()) ? ['-S'] : [];
  const args = [
    '-c',
    'i18n.commitEncoding=UTF-8',
    'commit-tree',
    ...signing,
    ...parents.flatMap((each) => ['-p', each]),
  ];
  const commit = await ctx.git.text([...args, tree], { input: `${message}\nAshore-Run: ${ctx.plan.name}\n` });
  await keepCommit(ctx, `${runName}/0.merge-${commit}`, commit, parents);
  return { tree, commit };
}

/** A commit that has both in its history: one of them, if that will do. With conflicts it is `ours`. */
export async function join(
  ctx: RepoContext,
  ours: Tip,
  theirs: Tip,
  subject: string,
): Promise<Tip & { conflicted: string[] }> {
  const unchanged = ({ commit, tree }: Tip, conflicted: string[] = []) => ({ commit, tree, conflicted });
  if (await isAncestor(ctx.git, theirs.commit, ours.commit)) return unchanged(ours);
  if (await isAncestor(ctx.git, ours.commit, theirs.commit)) return unchanged(theirs);
  const { tree, conflicted } = await mergeTrees(ctx, ours.commit, theirs.commit);
  if (conflicted.length > 0) return unchanged(ours, conflicted);
  return unchanged(await commitMerge(ctx, tree, [ours.commit, theirs.commit], `${subject}\n`));
}

export const measuredFrom = (base: Tip, { commit, tree }: Tip): Work => ({
  commit,
  tree,
  base: base.commit,
  baseTree: base.tree,
});
