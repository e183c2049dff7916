import type { InputOf, Rebased } from '../../../machines/effects.js';
import { type Finding, findingOf } from '../../../machines/finding.js';
import { ownerOf } from '../../../machines/keys.js';
import { roundOf } from '../../../machines/task/follow-up.js';
import { syncOf } from '../../../machines/task/sync.js';
import type { Work } from '../../../machines/values.js';
import { listed } from '../../../plan/warnings.js';
import { matcher } from '../../globs.js';
import type { RepoContext } from '../../repo-context.js';
import { commitTree, isAncestor, keepCommit, startAt } from '../commits.js';
import { type Merged, mergeCommits } from '../merge-tree.js';
import { taskCommits } from '../reader.js';
import { entriesIn, treeWith } from '../trees.js';
import { readTip } from './refs.js';

/** Puts a task's change on another commit, without a worktree. */
export async function rebase(ctx: RepoContext, { key, work, onto }: InputOf<'rebase'>): Promise<Rebased> {
  const target = onto === null ? await readTip(ctx) : (ctx.git.recent.startAt(onto) ?? (await startAt(ctx.git, onto)));
  if (!target) throw new Error(`the candidate ${onto} is gone from the repository`);
  const forward = work && (await forwardToBase(ctx, key, work, target));
  if (forward) return { work: forward, conflicts: [], stale: [] };
  if (!work || work.base === target.commit) return { work: work ?? target, conflicts: [], stale: [] };

  const merged = await merge(ctx, work, target);
  const isGenerated = matcher(Object.keys(ctx.plan.generated));
  const stale = merged.conflicted.filter(isGenerated);
  const tree = await takeFrom(ctx, merged.tree, target.commit, stale);
  const moved = await commitTree(ctx, key, tree, { ...target, isRevert: work.isRevert });
  if (merged.standIn && merged.conflicted.length > 0) await keepCommit(ctx, `${key}.0`, merged.standIn, [work.base]);

  const paths = merged.conflicted.filter((path) => !isGenerated(path));
  return { work: moved, stale, conflicts: await describeConflicts(ctx, key, work, target, paths, merged.messages) };
}

/** A sync needs no merge commit if the base has all that the branch has. */
async function forwardToBase(ctx: RepoContext, key: string, work: Work, target: Work): Promise<Work | undefined> {
  const { base, rewrites = [] } = syncOf(ctx.task(ownerOf(key))) ?? {};
  if (base?.tree !== work.tree || rewrites.length > 0 || !(await isAncestor(ctx.git, target.commit, base.commit)))
    return undefined;
  await keepCommit(ctx, key, base.commit, [target.commit]);
  return { ...base, base: target.commit, baseTree: target.tree };
}

export async function merge({ git }: RepoContext, work: Work, target: Work): Promise<Merged & { standIn?: string }> {
  const { recent } = git;
  // Work that the target once had, and has reverted since, would merge as no change.
  const isAhead =
    recent.startAt(target.commit)?.tree === target.tree &&
    recent.descends(target.commit, work.base) &&
    !recent.descends(target.commit, work.commit);
  const direct = isAhead ? await mergeCommits(git, target.commit, work.commit) : undefined;
  if (direct?.conflicted.length === 0) return direct;

  // merge-tree finds the merge base by itself, and would find too old a one if the task's base has been rewritten
  // out of the branch. A stand-in with the target's content and the task's base as its parent leaves it no choice.
  // Conflict markers name it, and so tell later what the other side has changed since.
  const standIn = ['commit-tree', '-p', work.base, '-m', 'The integration branch', target.tree];
  const ours = await git.text(['-c', 'core.fsync=none', ...standIn]);
  const merged = await mergeCommits(git, ours, work.commit);
  const named = (message: string) => message.replaceAll(ours, 'the branch').replaceAll(work.commit, 'this task');
  return { ...merged, messages: merged.messages.map(named), standIn: ours };
}

/** The tree with these paths as the commit has them. */
export async function takeFrom({ git }: RepoContext, tree: string, commit: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return tree;
  const entries = await entriesIn(git, commit, paths);
  return treeWith(git, tree, [
    ...paths.map((path) => ({ path })),
    ...[...entries].map(([path, entry]) => ({ path, entry })),
  ]);
}

async function describeConflicts(
  ctx: RepoContext,
  key: string,
  work: Work,
  target: Work,
  paths: string[],
  messages: string[],
): Promise<Finding[]> {
  if (paths.length === 0) return [];
  const shown = paths.slice(0, 20);
  const merges = roundOf(ctx.task(ownerOf(key)))?.merges;
  const commits = merges ? [] : await taskCommits(ctx.git, ctx.plan.name, `${work.base}..${target.commit}`, shown);
  const against = commits
    .map(({ task }) => task)
    .filter((task) => task !== ownerOf(key))
    .slice(0, 10);
  const other = against.length > 0 ? listed(against) : (merges?.name ?? 'a commit on the branch');
  return shown.map((file) => {
    const said = messages.filter((message) => file === '.' || message.includes(file)).join('\n');
    const evidence = merges
      ? said.replaceAll('this task', () => merges.name).replaceAll('the branch', 'the pull request')
      : said;
    return {
      ...findingOf('conflict', work.commit, { title: `${file} conflicts with ${other}`, file, evidence }),
      against,
    };
  });
}
