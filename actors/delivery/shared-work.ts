import type { Work } from '../../machines/values.js';
import { repeats } from '../../plan/repeat.js';
import { changedPaths, startAt, workAt } from '../git/commits.js';
import { type Merged, mergeCommits, mergeFrom } from '../git/merge-tree.js';
import { type Marked, marksOn } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { heldBy, type MarkedCommit, markedLogOf } from './histories.js';
import { type Join, joinsOf } from './joins.js';
import type { Tip } from './merge.js';

// What a base already has of the integration branch, in whatever form, and the merge that follows from that.

/** A commit of the integration branch, and a commit of the base that is known to have its work. */
export interface Arrived {
  commit: string;
  as: string;
}

export interface OwnCommit extends MarkedCommit {
  /** The base has its work in another commit: one that the branch has `taken`, or a `new` one. */
  elsewhere?: 'taken' | 'new';
}

export interface SharedWork {
  /** The commits that the base lacks and that no join covers, oldest first, without merges. */
  own: OwnCommit[];
  /** The commits that the base has in another form or has dropped. Neither they nor their history may be merged into it. */
  covered: string[];
  /** The joins by which the base takes the place of such commits, and which the branch has yet to take. */
  untaken: Join[];
}

const keyOf = ({ task, hash, run, isRevert }: Marked) => [task, hash ?? run, isRevert].join(' ');

/**
 * Finds the commits whose trailers the base has `gained`. Those that it has `dropped` are set against them, since a
 * rebase makes an old delivery look new. A task that is run again has the same trailers each time, so they show nothing.
 */
function matchTrailers(ctx: RepoContext, own: OwnCommit[], gained: Marked[], dropped: Marked[]): void {
  const counts = new Map<string, number>();
  const count = (marks: Marked[], by: number) => {
    for (const mark of marks) counts.set(keyOf(mark), (counts.get(keyOf(mark)) ?? 0) + by);
  };
  count(gained, 1);
  count(dropped, -1);
  const isRunAgain = ({ task }: Marked) => ctx.isFresh || repeats(ctx.plan, ctx.task(task));
  const isThere = (mark: Marked) => (counts.get(keyOf(mark)) ?? 0) > 0 && !isRunAgain(mark);
  for (const each of own.filter(({ marks }) => marks.length > 0)) {
    if (!each.marks.every(isThere)) continue;
    count(each.marks, -1);
    each.elsewhere ??= 'new';
  }
}

async function applied({ git }: RepoContext, work: Pick<Work, 'tree' | 'base'>, tree: string) {
  const merged = await mergeFrom(git, work.base, tree, work.tree);
  return merged.conflicted.length > 0 ? undefined : merged.tree;
}

const [mostRecent, mostSquashes] = [200, 3];

/** Gives the base's first new commits that touch all of some paths, since one of them may be a squash of that change. */
async function possibleSquashes({ git }: RepoContext, tip: Tip, base: Tip) {
  const flags = ['--reverse', '--no-merges', `--max-count=${mostRecent}`];
  const listing = await git.text(['rev-list', ...flags, base.commit, `^${tip.commit}`, '--']);
  const touched = await changedPaths(git, listing.split('\n').filter(Boolean));
  const commits = [...touched].map(([commit, paths]) => ({ commit, paths: new Set(paths) }));
  return (paths: string[]) =>
    commits.filter((each) => paths.every((path) => each.paths.has(path))).slice(0, mostSquashes);
}

/** Finds the commits that would change nothing in the base: each alone, or all of the first ones together. */
async function matchContent(ctx: RepoContext, own: OwnCommit[], tip: Tip, base: Tip): Promise<void> {
  const open = own.filter(({ elsewhere }) => !elsewhere);
  const compared = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--merge-base', tip.commit, base.commit];
  // Unrelated histories have no merge base.
  const moved = new Set(open.length > 0 ? await ctx.git.fields(compared, { allow: [128] }) : []);
  if (moved.size === 0) return;
  const changed = await changedPaths(
    ctx.git,
    open.map(({ commit }) => commit),
  );
  const mayBeThere = ({ commit }: OwnCommit) => changed.get(commit)?.every((path) => moved.has(path)) === true;
  if (!open.some(mayBeThere)) return;
  const squashesOf = await possibleSquashes(ctx, tip, base);
  const isThere = async (first: OwnCommit, last: OwnCommit) => {
    const [from, to] = [first.parents[0], await startAt(ctx.git, last.commit)];
    if (from === undefined || to === undefined) return false;
    const isIn = async (tree: string) => (await applied(ctx, { ...to, base: from }, tree)) === tree;
    if (await isIn(base.tree)) return true;
    // The team may have edited a squash since. The commit must bring the change: an old tree seems to have any revert.
    for (const { commit } of squashesOf(changed.get(last.commit) ?? [])) {
      const squash = await workAt(ctx.git, commit);
      if (squash && (await isIn(squash.tree)) && !(await isIn(squash.baseTree))) return true;
    }
    return false;
  };

  // Together with its revert a commit changes nothing anywhere.
  const end = open.findIndex((each) => !mayBeThere(each) || each.marks.some(({ isRevert }) => isRevert));
  const hasChange = ({ commit }: OwnCommit) => Boolean(changed.get(commit)?.length);
  const leading = open.slice(0, end < 0 ? undefined : end).filter(hasChange);
  for (let [first] = leading; first && leading.length > 1; leading.pop()) {
    if (!(await isThere(first, leading.at(-1) ?? first))) continue;
    for (const each of leading.splice(0)) each.elsewhere = 'new';
  }
  for (const each of open)
    if (!each.elsewhere && hasChange(each) && mayBeThere(each) && (await isThere(each, each))) each.elsewhere = 'new';
}

/** `beside` are commits of another line that the branch has taken, and that are not its own work. */
export async function findSharedWork(
  ctx: RepoContext,
  tip: Tip,
  base: Tip,
  { arrived = [], beside = [] }: { arrived?: Arrived[]; beside?: string[] } = {},
): Promise<SharedWork> {
  const joins = await joinsOf(ctx);
  const named = [
    ...joins.flatMap(({ commit, theirs, ours }) => [commit, theirs, ours]),
    ...arrived.map(({ as }) => as),
  ];
  const [inBase, inTip] = [await heldBy(ctx, base.commit, named), await heldBy(ctx, tip.commit, named)];
  const open = joins.filter(({ ours }) => !inBase(ours));
  const applying = open.filter(({ theirs }) => inBase(theirs));
  const covered = open.flatMap(({ kind, theirs, ours }) => (kind === 'rewrite' || inBase(theirs) ? ours : []));
  // A reset leaves no new commit to take, so the branch takes a rewrite's join itself.
  const untaken = applying.filter((join) => !inTip(join.kind === 'rewrite' ? join.commit : join.theirs));

  const known = new Map(arrived.filter(({ as }) => inBase(as)).map(({ commit, as }) => [commit, as]));
  const excluded = [base.commit, ...covered, ...beside].map((commit) => `^${commit}`);
  const logged = await markedLogOf(ctx, [tip.commit, ...excluded]);
  const own = logged.map(({ commit, parents, message, author, marks }): OwnCommit => {
    const as = known.get(commit);
    return { commit, parents, message, author, marks, elsewhere: as ? (inTip(as) ? 'taken' : 'new') : undefined };
  });
  if (own.some(({ elsewhere }) => !elsewhere)) {
    const delivered = applying.flatMap(({ kind, theirs }) => (kind === 'delivery' ? `^${theirs}` : []));
    const gained = await marksOn(ctx.git, [base.commit, `^${tip.commit}`, ...delivered]);
    const rewritten = untaken.flatMap(({ kind, ours }) => (kind === 'rewrite' ? ours : []));
    const dropped = rewritten.length > 0 ? await marksOn(ctx.git, [...rewritten, `^${base.commit}`]) : [];
    matchTrailers(ctx, own, gained, dropped);
    await matchContent(ctx, own, tip, base);
  }
  return { own, covered, untaken };
}

/** The newest commits of the branch that the base has, or takes the place of. */
export async function commonCommits(ctx: RepoContext, tip: Tip, base: Tip, { untaken }: Pick<SharedWork, 'untaken'>) {
  const args = ['merge-base', '--all', tip.commit, base.commit, ...untaken.map(({ ours }) => ours)];
  return (await ctx.git.text(args, { allow: [1] })).split('\n').filter(Boolean);
}

/** A commit with all that both sides have. Each side's own changes are measured from it. */
export async function ancestorOf(ctx: RepoContext, tip: Tip, base: Tip, shared: SharedWork): Promise<Tip> {
  const { git } = ctx;
  const [first, second] = await commonCommits(ctx, tip, base, shared);
  const common = first === undefined ? undefined : await startAt(git, first);
  let tree = common?.tree ?? (await git.text(['mktree'], { input: '' }));
  if (first && second) tree = (await mergeCommits(git, first, second)).tree;
  for (const { commit, elsewhere } of shared.own) {
    const work = elsewhere === 'new' && (await workAt(git, commit));
    if (work) tree = (await applied(ctx, work, tree)) ?? tree;
  }
  if (tree === common?.tree) return common;
  const parent = first === undefined ? [] : ['-p', first];
  return { tree, commit: await git.text(['commit-tree', ...parent, '-m', 'What the branch and its base share', tree]) };
}

/** Merges the two by the attributes of `into`. */
export async function mergeShared(
  ctx: RepoContext,
  tip: Tip,
  base: Tip,
  shared: SharedWork,
  into: Tip,
): Promise<Merged> {
  const other = into === tip ? base : tip;
  const { commit } = await ancestorOf(ctx, tip, base, shared);
  return mergeFrom(ctx.git, commit, into.tree, other.tree);
}
