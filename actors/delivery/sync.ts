import { nameOfLine } from '../../machines/delivery/line-name.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { short } from '../../machines/short.js';
import type { Sync } from '../../machines/task/sync.js';
import { branchOf } from '../../plan/plan.js';
import { isProtectedIn } from '../checks/scope.js';
import type { Failure } from '../forge/outage.js';
import { readTip } from '../git/branch/refs.js';
import { commitSync, isAncestor } from '../git/commits.js';
import { mergeFrom } from '../git/merge-tree.js';
import { logOf } from '../git/trailers.js';
import { mergeMessage } from '../hooks/subjects.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import { noteRewrites, rewritesOf } from './joins.js';
import { type Line, linesOf } from './lines.js';
import type { Tip } from './merge.js';
import { asStart } from './merge.js';
import { type Proposed, resolvedByPulls } from './pull-resolutions.js';
import { type Arrived, ancestorOf, findSharedWork } from './shared-work.js';

export interface SyncOrder {
  /** The key under whose ref the base's change is kept. */
  keptAs: string;
  fetches: boolean;
  arrived: Arrived[];
  proposed: Proposed[];
  into?: string;
}

export interface SyncSurvey {
  /** The names of the base's lines. */
  lines: string[];
  /** What to take next, unless the branch has every line. */
  next?: Omit<Sync, 'undelivered' | 'mayRepair' | 'mustProbe'>;
  /** An open pull request has a conflict of `next`, and will resolve it. */
  awaitsPull?: boolean;
  /** Why the upstream could not be fetched. */
  failure?: Failure;
}

const mostWords = 3000;

/** What the base's new commits say of themselves, newest first. */
async function wordsOf(ctx: RepoContext, line: Line, tip: Tip): Promise<string> {
  const commits = await logOf(ctx.git, [line.commit, `^${tip.commit}`], ['--no-merges', '--max-count=30']);
  const room = Math.floor(mostWords / Math.max(1, commits.length));
  const told = commits.toReversed().map(({ commit, message }) => `${short(commit)} ${message.trim()}`.slice(0, room));
  return maskAll(told.join('\n\n'), await secretsOf(ctx));
}

/** Finds the next line that the integration branch lacks, and makes its change into a commit that a task can land. */
export async function surveySync(ctx: RepoContext, order: SyncOrder): Promise<SyncSurvey> {
  const { keptAs, arrived, proposed, into, fetches } = order;
  const [tip, { lines, failure }] = [await readTip(ctx), await linesOf(ctx, { into, fetches })];
  await noteRewrites(ctx, lines, tip);
  const survey = { lines: lines.map(({ ref }) => nameOfLine(ref)), failure };
  const [local, upstream] = lines;
  // An upstream that has all of the local base brings that along.
  const isAhead = local && upstream && (await isAncestor(ctx.git, local.commit, upstream.commit));
  const wasRewritten = (await rewritesOf(ctx)).length > 0;
  for (const line of isAhead && local.commit !== upstream.commit ? [upstream, local] : lines) {
    const isTaken = await isAncestor(ctx.git, line.commit, tip.commit);
    if (isTaken && !wasRewritten) continue;
    const shared = await findSharedWork(ctx, tip, line, { arrived });
    const rewrites = shared.untaken.flatMap(({ kind, commit }) => (kind === 'rewrite' ? commit : []));
    if (isTaken && rewrites.length === 0) continue;

    const name = nameOfLine(line.ref);
    const title = mergeMessage(ctx, `Merge ${name} into ${branchOf(ctx.plan)}`);
    const base = asStart(line);
    const from = await ancestorOf(ctx, tip, line, shared);
    const plain = await mergeFrom(ctx.git, from.commit, tip.tree, line.tree);
    const hasPulls = deliversEachTask(ctx.plan) && rewrites.length === 0;
    const resolved = hasPulls ? await resolvedByPulls(ctx, plain, shared, { tip, base: line }, proposed) : undefined;
    const { conflicted } = resolved ?? plain;
    // A resolution is a change to the tip, since the base's own change would conflict again.
    const [tree, on] =
      resolved && conflicted.length < plain.conflicted.length ? [resolved.tree, tip] : [line.tree, from];
    const change = await commitSync(
      ctx,
      keptAs,
      tree,
      { base: on.commit, baseTree: on.tree },
      { base, rewrites },
      title,
    );
    const words = await wordsOf(ctx, line, tip);
    const [hasConflicts, guarded] = [conflicted.length > 0, conflicted.filter(isProtectedIn(ctx))];
    const next = { line: name, title, words, base, rewrites, change, hasConflicts, guarded };
    // A pull request never meets a commit that only the local base has.
    return { ...survey, next, awaitsPull: resolved?.isAwaited && (line === upstream || isAhead) };
  }
  return survey;
}
