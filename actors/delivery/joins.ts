import { short } from '../../machines/short.js';
import { stoodRef } from '../git/branch/refs.js';
import { isAncestor, mergeBase, refsOf, resolveAll, updateRefs } from '../git/commits.js';
import { logOf, marksIn } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { heldBy } from './histories.js';
import type { Line } from './lines.js';
import type { Tip } from './merge.js';

// Git cannot tell that a squashed or rewritten commit of the base stands for commits of the integration branch. A plain
// merge would then conflict with what reviewers changed, lose a later revert, or bring back what was dropped. A join
// records the link: it is a commit under the run's refs whose two parents are the base's commit and the branch's.

export interface Join {
  commit: string;
  kind: 'delivery' | 'rewrite';
  /** The base's commit, and the commit of the integration branch that it takes the place of. */
  theirs: string;
  ours: string;
}

const joinsRef = ({ plan }: RepoContext) => `${refsOf(plan.name)}/joins/`;

/** A join counts only once the base has `theirs`, so it may be written before the base moves. */
export async function noteJoin(ctx: RepoContext, kind: Join['kind'], theirs: Tip, ours: string): Promise<void> {
  const ref = `${joinsRef(ctx)}${kind}-${theirs.commit}-${ours}`;
  if ((await resolveAll(ctx.git, [ref]))[0] || (await isAncestor(ctx.git, ours, theirs.commit))) return;
  const message = `${short(theirs.commit)} takes the place of ${short(ours)}`;
  const commit = await ctx.git.text(['commit-tree', '-p', theirs.commit, '-p', ours, '-m', message, theirs.tree]);
  await updateRefs(ctx.git, [`update ${ref} ${commit}`]);
}

export async function joinsOf(ctx: RepoContext): Promise<Join[]> {
  const listing = await ctx.git.text(['for-each-ref', '--format=%(objectname) %(refname:lstrip=-1)', joinsRef(ctx)]);
  return [...listing.matchAll(/^(\w+) (delivery|rewrite)-(\w+)-(\w+)$/gm)].map(
    ([, commit = '', kind, theirs = '', ours = '']) => ({
      commit,
      kind: kind === 'rewrite' ? kind : 'delivery',
      theirs,
      ours,
    }),
  );
}

export const rewritesOf = async (ctx: RepoContext) => (await joinsOf(ctx)).filter(({ kind }) => kind === 'rewrite');

/** The newest commit that the line has lost and the branch still has. The run's own commits are only undelivered again. */
async function droppedBy(ctx: RepoContext, line: Line, then: string, tip: Tip): Promise<string | undefined> {
  const shared = await mergeBase(ctx.git, then, tip.commit);
  const lost = shared ? await logOf(ctx.git, [shared, `^${line.commit}`], ['--first-parent']) : [];
  const isOwn = (commit: string, message: string) => marksIn(commit, message).some(({ run }) => run === ctx.plan.name);
  const [start] = await resolveAll(ctx.git, [`${refsOf(ctx.plan.name)}/base`]);
  const isOlder = await heldBy(
    ctx,
    start ?? tip.commit,
    lost.map(({ commit }) => commit),
  );
  return lost.findLast(({ commit, message }) => isOlder(commit) || !isOwn(commit, message))?.commit;
}

/** Compares each line with where it last stood, and records a rewrite as a join. */
export async function noteRewrites(ctx: RepoContext, lines: Line[], tip: Tip): Promise<void> {
  for (const line of lines) {
    const ref = stoodRef(ctx, line.ref);
    const [then] = await resolveAll(ctx.git, [ref]);
    if (then === line.commit) continue;
    const dropped = then && (await droppedBy(ctx, line, then, tip));
    if (dropped) await noteJoin(ctx, 'rewrite', line, dropped);
    await updateRefs(ctx.git, [`update ${ref} ${line.commit}`]);
  }
}
