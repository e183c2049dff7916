import { type InputOf, present, type Rebased } from '../../machines/effects.js';
import { findingOf } from '../../machines/finding.js';
import type { Work } from '../../machines/values.js';
import { branchOf } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { merge } from '../git/branch/rebase.js';
import { readTip } from '../git/branch/refs.js';
import { isAncestor, startAt, workAt } from '../git/commits.js';
import { mergeCommits } from '../git/merge-tree.js';
import { trailerFormat } from '../git/reader.js';
import type { RepoContext } from '../repo-context.js';
import { commitMerge, measuredFrom } from './merge.js';
import { upstreamRef } from './remote.js';

/** Marks the merges that this file makes. They change nothing but what the base has. */
const trailer = 'Ashore-Base';

const isRevert = async ({ git }: RepoContext, commit: string) =>
  (await git.text(['rev-list', '--no-commit-header', '-1', '--format=%(trailers:key=Ashore-Revert)', commit])) !== '';

/**
 * The base's tree with what the tip has yet to deliver. A plain merge cannot tell that a squashed commit stands for
 * one of ours: it would conflict with what reviewers changed in it, and bring back what they took out. So the commits
 * that are not `delivered` are applied to the base one by one, unless a person has merged something by hand.
 */
export async function withUndelivered(ctx: RepoContext, base: Work, tip: Work, delivered: string[]) {
  const format = `--format=%H %P|${trailerFormat(trailer)}`;
  const args = ['rev-list', '--no-commit-header', '--first-parent', '--reverse', format, tip.commit, `^${base.commit}`];
  const skipped = new Set(delivered);
  let { tree } = base;
  const lines = (await ctx.git.text([...args, '--'])).split('\n').filter((each) => each.endsWith('|'));
  for (const [index, line] of lines.entries()) {
    const [commit = '', ...parents] = line.slice(0, -1).split(' ');
    if (skipped.has(commit)) continue;
    const work = parents.length === 1 ? await workAt(ctx.git, commit) : undefined;
    const merged = work && (await merge(ctx, work, { ...base, tree }));
    if (!merged || merged.conflicted.length > 0) {
      const plain = await mergeCommits(ctx.git, tip.commit, base.commit);
      const isMergedByHand = lines.slice(index).some((each) => each.split(' ').length > 2);
      // To a plain merge, a squashed commit and its revert are no change at all, so it would hide their conflict.
      const isHidden = merged && !isMergedByHand && (await isRevert(ctx, commit));
      return isHidden ? { tree: plain.tree, conflicted: merged.conflicted } : plain;
    }
    tree = merged.tree;
  }
  return { tree, conflicted: [] };
}

/** A candidate that brings the base, as it was last fetched, into the integration branch. */
export async function absorb(
  ctx: RepoContext,
  { work, onto, delivered }: InputOf<'rebase'> & { delivered: string[] },
): Promise<Rebased> {
  const tip = onto === null ? await readTip(ctx) : await startAt(ctx.git, onto);
  if (!tip) throw new Error(`the candidate ${onto} is gone from the repository`);
  // Another delivery may have fetched since this one did, and only the latest base has all that is delivered.
  const base = (await startAt(ctx.git, upstreamRef(ctx))) ?? present(work);
  const { tree, conflicted } = await withUndelivered(ctx, base, tip, delivered);
  if (conflicted.length > 0) {
    const conflict = findingOf('conflict', base.commit, { title: `they conflict in ${listed(conflicted)}` });
    return { work: tip, conflicts: [conflict], stale: [] };
  }
  const isThere = tree === tip.tree && (await isAncestor(ctx.git, base.commit, tip.commit));
  const message = `Merge the base into ${branchOf(ctx.plan)}\n\n${trailer}: ${base.commit}`;
  const merged = isThere ? tip : await commitMerge(ctx, tree, [...new Set([tip.commit, base.commit])], message);
  return { work: measuredFrom(tip, merged), conflicts: [], stale: [] };
}
