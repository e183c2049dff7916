import type { Base } from '../../machines/delivery/context.js';
import { branchOf } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { shellWord } from '../../plan/shell.js';
import { stoodRef } from '../git/branch/refs.js';
import { isAncestor, mergeBase, resolveAll } from '../git/commits.js';
import { mergeCommits } from '../git/merge-tree.js';
import type { RepoContext } from '../repo-context.js';
import type { Tip } from './merge.js';
import { baseNameOf, type Remote } from './remote.js';

/** A branch that stands for the base: the local one, or a remote's. */
interface Line {
  ref: string;
  /** A revision that gives its present tip. */
  now: string;
}

const nameOf = ({ ref }: Line) => ref.replace(/^refs\/(heads|remotes)\//, '');
const lineOf = (ref: string): Line => ({ ref, now: ref });
const gitOf = ({ plan, git }: RepoContext) =>
  plan.repo === undefined ? 'git' : `git -C ${shellWord(git.repository.root)}`;

/** The newest commit that a line had when the run started and has lost since, if merging `work` would bring it back. */
async function findDropped(ctx: RepoContext, lines: Line[], target: Tip, work: Tip) {
  const { git } = ctx;
  for (const line of lines) {
    const [then, now] = await resolveAll(git, [stoodRef(ctx, line.ref), line.now]);
    if (!then || !now || then === now) continue;
    const commit = await mergeBase(git, then, work.commit);
    if (!commit || (await isAncestor(git, commit, now)) || (await isAncestor(git, commit, target.commit))) continue;
    if (!(await isSquashedInto(ctx, target, work))) return { line, commit, now };
  }
  return undefined;
}

/** Whether the target has the work already, squashed. Such work is not merged, and so brings nothing back. */
async function isSquashedInto(ctx: RepoContext, target: Tip, work: Tip): Promise<boolean> {
  const [isAhead, shared] = await Promise.all([
    isAncestor(ctx.git, target.commit, work.commit),
    mergeBase(ctx.git, target.commit, work.commit),
  ]);
  // Git merges no unrelated histories, which is what amending a first commit leaves.
  if (isAhead || !shared) return false;
  const { tree, conflicted } = await mergeCommits(ctx.git, target.commit, work.commit);
  return conflicted.length === 0 && tree === target.tree;
}

async function requireNoneDropped(ctx: RepoContext, lines: Line[], target: Tip, tip: Tip): Promise<void> {
  const dropped = await findDropped(ctx, lines, target, tip);
  if (!dropped) return;
  const { line, now } = dropped;
  const [git, branch, commit] = [gitOf(ctx), branchOf(ctx.plan), dropped.commit.slice(0, 10)];
  const onto = line.now === line.ref ? shellWord(nameOf(line)) : now.slice(0, 10);
  const current = await ctx.git.text(['branch', '--show-current']);
  const back = current && current !== branch ? shellWord(current) : '--detach';
  const repo = ctx.plan.repo === undefined ? '' : ` --repo ${ctx.plan.repo}`;
  throw new Refusal(
    'state',
    `${nameOf(line)} was rewritten since the run started, and no longer has ${commit}. Merging ${branch} would bring that commit back. Nothing was changed.`,
    [
      `Move the run's own commits: ${git} rebase --onto ${onto} ${commit} ${shellWord(branch)} && ${git} switch ${back}`,
      `Then: ashore reconcile${repo} --use-ref ${shellWord(branch)} --base ${onto}`,
      'Have them checked there: ashore run',
      'Then give this command again.',
    ].join('\n'),
  );
}

/** Refuses work that would undo a rewrite of the base, if it were merged into the local branch. */
export function requireMergeable(ctx: RepoContext, { branch, remote }: Base, target: Tip, tip: Tip): Promise<void> {
  const refs = [`refs/heads/${branch}`, ...(remote ? [`refs/remotes/${remote}/${branch}`] : [])];
  return requireNoneDropped(ctx, refs.map(lineOf), target, tip);
}

/** The same check for a pull request into the fetched base. `head` is the commit that its branch has already. */
export async function requireProposable(remote: Remote, base: Tip, tip: Tip, branch: string, head: Tip | undefined) {
  const { ctx } = remote;
  const lines = [lineOf(`refs/heads/${remote.base}`), { ref: `refs/remotes/${baseNameOf(remote)}`, now: base.commit }];
  await requireNoneDropped(ctx, lines, base, tip);
  const dropped = head && (await findDropped(ctx, lines, base, head));
  if (!dropped) return;
  const refspec = shellWord(`${branchOf(ctx.plan)}:${branch}`);
  throw new Refusal(
    'state',
    `${remote.name}/${branch} has ${dropped.commit.slice(0, 10)}, which ${nameOf(dropped.line)} no longer has. Nothing was pushed.`,
    `Replace that branch, and whatever others have pushed to it: ${gitOf(ctx)} push --force ${remote.name} ${refspec}\nThen give this command again.`,
  );
}
