import type { Delivered } from '../../machines/task/sync.js';
import { Refusal } from '../../plan/refusal.js';
import { findChanges } from '../git/branch/adopt.js';
import { baseRef } from '../git/branch/refs.js';
import { resolveAll } from '../git/commits.js';
import { type Marked, marksOn } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf } from './base.js';
import { heldBy } from './histories.js';
import { joinsOf, rewritesOf } from './joins.js';
import { isRemoteLine, type Line, linesOf, type Upstream, upstreamOf } from './lines.js';
import type { Tip } from './merge.js';
import { asStart } from './merge.js';
import { upstreamRef } from './remote.js';
import { marksBeyondClone } from './shallow.js';
import { type Arrived, findSharedWork } from './shared-work.js';
import { continuesFetched, nextStart } from './start.js';

// Asks git which tasks are done already, and which of the run's own commits the base has. It changes no ref.

/** A task that has not landed in this run. */
export interface Sought {
  id: string;
  hash: string;
  /** What counts: any commit, those of a fetched branch that the run continues, or those that are new in the base. */
  scope: 'all' | 'branch' | 'new';
  /** A trailer with no hash may stand for it. */
  mayMatchByName: boolean;
  /** Commits with this id that belong to a task which has since been renamed. */
  taken: string[];
  /** What an archived run knew of it. */
  earlier?: { commit: string; delivered: Delivered };
}

export interface Asked {
  sought: Sought[];
  landed: Array<{ id: string; commit: string; delivered?: Delivered }>;
  arrived: Arrived[];
  into?: string;
  /** The remote may be asked for what a shallow clone lacks. */
  mayFetch?: boolean;
}

/** A task's commit, and the base that has it. Null means that a rewrite of the base has taken its work away. */
export type Done = { commit: string; delivered?: Delivered; isByName?: boolean } | null;

export interface Findings {
  /** Only the tasks about which there is news. */
  done: Map<string, Done>;
  /** Where the refs of the base's lines stood. */
  refs: Record<string, string | null>;
}

/** The task's marks. Those with no hash stand for it unless this run's name has since landed another version. */
function marksOf({ hash, mayMatchByName, taken }: Sought, all: Marked[], run: string): Marked[] {
  const ofId = all.filter(({ commit }) => !taken.includes(commit));
  const matchesByName = mayMatchByName && !ofId.some((mark) => mark.hash && mark.hash !== hash && mark.run === run);
  return ofId.filter((mark) => (mark.hash ? mark.hash === hash : matchesByName && mark.run === run));
}

interface Ground {
  ctx: RepoContext;
  tip: Tip;
  lines: Line[];
  upstream(): Promise<Upstream | undefined>;
}

const deliveredTo = ({ commit, ref }: Line): Delivered => ({ commit, line: ref });

/** Whether the tip lacks a commit's change, which would apply cleanly. */
const isAbsent = async (ctx: RepoContext, commit: string, tip: Tip) =>
  (await findChanges(ctx, [{ task: '', commit, work: null }], asStart(tip))).get('') === 'absent';

/** A squash may have lost the trailers, or the pull request's merge may not be fetched yet. */
async function fromArchive({ ctx, tip, lines }: Ground, { commit, delivered }: NonNullable<Sought['earlier']>) {
  const [had] = await resolveAll(ctx.git, [delivered.commit]);
  const has = async (line: Tip) => had !== undefined && (await heldBy(ctx, line.commit, [had]))(had);
  if ((await has(tip)) || !(await isAbsent(ctx, commit, tip)))
    return { commit, delivered: { ...delivered, isUnmarked: true } };
  for (const line of lines)
    if (await has(line)) return { commit, delivered: { ...deliveredTo(line), isMissing: true } };
  if (!isRemoteLine(delivered.line)) return undefined;
  // Once the branch has all that was fetched, there is nothing more to wait for.
  const [fetched] = await resolveAll(ctx.git, [upstreamRef(ctx)]);
  const isTaken = fetched !== undefined && (await heldBy(ctx, tip.commit, [fetched]))(fetched);
  return { commit, delivered: { ...delivered, ...(!isTaken && { isMissing: true }) } };
}

/** The marks of these tasks in the branch and the base, and where each mark's commit is. */
async function readMarks({ ctx, tip, lines, upstream }: Ground, sought: Sought[]) {
  const [start = tip.commit] = await resolveAll(ctx.git, [baseRef(ctx)]);
  const since = sought.every(({ scope }) => scope === 'new') ? [`^${start}`] : [];
  const byId = new Map(sought.map(({ id }): [string, Marked[]] => [id, []]));
  const older = sought.some(({ scope }) => scope === 'all') ? await marksBeyondClone(ctx, tip.commit, upstream) : [];
  const own = await marksOn(ctx.git, [tip.commit, ...lines.map(({ commit }) => commit), ...since]);
  for (const mark of [...older, ...own]) byId.get(mark.task)?.push(mark);

  const commits = [...byId.values()].flat().map(({ commit }) => commit);
  const within = (commit: string) => heldBy(ctx, commit, commits);
  const rewrites = commits.length > 0 ? await rewritesOf(ctx) : [];
  const [inLines, inDropped] = await Promise.all([
    Promise.all(lines.map(({ commit }) => within(commit))),
    Promise.all(rewrites.map(({ ours }) => within(ours))),
  ]);
  const lineOf = ({ commit }: Marked) => lines.find((_, index) => inLines[index]?.(commit));
  const isDropped = (mark: Marked) => !lineOf(mark) && inDropped.some((has) => has(mark.commit));
  return { byId, lineOf, isDropped, inTip: await within(tip.commit), inStart: await within(start) };
}

async function findSought(ground: Ground, given: Sought[], isContinued: boolean, done: Findings['done']) {
  const { ctx, tip, lines } = ground;
  const sought = given.filter(({ scope }) => scope !== 'branch' || isContinued);
  if (sought.length === 0) return;
  const { byId, lineOf, isDropped, inTip, inStart } = await readMarks(ground, sought);
  const counts: Record<Sought['scope'], (mark: Marked) => boolean> = {
    all: (mark) => !isDropped(mark),
    new: (mark) => lineOf(mark) !== undefined && !inStart(mark.commit),
    branch: (mark) => lineOf(mark) === undefined && inStart(mark.commit),
  };

  for (const task of sought) {
    const marks = marksOf(task, byId.get(task.id) ?? [], ctx.plan.name).filter(counts[task.scope]);
    const landings = marks.filter(({ isRevert }) => !isRevert);
    const [here, line] = [landings.findLast(({ commit }) => inTip(commit)), landings.map(lineOf).find(Boolean)];
    const mark = here ?? landings.at(-1);
    // Reverts are counted against landings, since the trailers of a squashed commit may stand in any order.
    if (mark && landings.length * 2 > marks.length) {
      const base = line ?? (lines.length === 0 ? { ...tip, ref: 'HEAD' } : undefined);
      const delivered = base && { ...deliveredTo(base), ...(!here && { isMissing: true }) };
      done.set(task.id, { commit: mark.commit, delivered, isByName: !mark.hash });
    } else if (marks.length === 0 && task.earlier && task.scope === 'all') {
      const earlier = await fromArchive(ground, task.earlier);
      if (earlier) done.set(task.id, earlier);
    }
  }
}

async function findDelivered({ ctx, tip, lines }: Ground, asked: Asked, done: Findings['done']): Promise<void> {
  const had = asked.landed.flatMap(({ delivered }) => delivered?.commit ?? []);
  const holders = new Map<string, (commit: string) => boolean>();
  for (const line of lines) holders.set(line.ref, await heldBy(ctx, line.commit, had));
  const inTip = await heldBy(ctx, tip.commit, had);
  // The base's commit that had the work is gone from its line, which was rewritten.
  const isInDoubt = ({ commit, line }: Delivered) =>
    holders.has(line) && ![...holders.values()].some((has) => has(commit)) && (!isRemoteLine(line) || inTip(commit));
  const open = new Set(asked.landed.filter(({ delivered }) => !delivered || isInDoubt(delivered)));
  if (open.size === 0) return;

  const joins = await joinsOf(ctx);
  const wasRewritten = joins.some(({ kind }) => kind === 'rewrite');
  const inBranch = await heldBy(
    ctx,
    tip.commit,
    [...open].map(({ commit }) => commit),
  );
  const waiting = new Set<string>();
  const [start] = await resolveAll(ctx.git, [baseRef(ctx)]);
  for (const line of lines) {
    // A line that is still where the run started has none of its work.
    if (line.commit === start && joins.length === 0 && ![...open].some(({ delivered }) => delivered)) continue;
    const { own } = await findSharedWork(ctx, tip, line, { arrived: asked.arrived });
    const lacking = new Set(own.flatMap(({ commit, elsewhere }) => (elsewhere ? [] : commit)));
    const isReal = await heldBy(
      ctx,
      line.commit,
      [...open].map(({ commit }) => commit),
    );
    for (const task of open) {
      if (lacking.has(task.commit)) waiting.add(task.id);
      if (lacking.has(task.commit) || !inBranch(task.commit)) continue;
      const mayBeDropped = !isReal(task.commit) && wasRewritten;
      if (mayBeDropped && (await isAbsent(ctx, task.commit, line))) continue;
      done.set(task.id, { commit: task.commit, delivered: deliveredTo(line) });
      open.delete(task);
    }
  }
  for (const { id, commit, delivered } of open) {
    if (waiting.has(id) && delivered) done.set(id, { commit });
    else if (!waiting.has(id) && wasRewritten && inBranch(commit) && (await isAbsent(ctx, commit, tip)))
      done.set(id, null);
  }
}

export async function findDone(ctx: RepoContext, asked: Asked): Promise<Findings> {
  const done: Findings['done'] = new Map();
  // With no base there is no run either, and `run` says why.
  const tip = await nextStart(ctx).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
  if (!tip) return { done, refs: {} };
  const { lines } = await linesOf(ctx, { into: asked.into });
  const stood = await resolveAll(
    ctx.git,
    lines.map(({ ref }) => ref),
  );
  const isContinued = asked.sought.some(({ scope }) => scope === 'branch') && (await continuesFetched(ctx, tip.commit));
  const upstream = async () =>
    asked.mayFetch && lines.length > 0 ? upstreamOf(ctx, await baseOf(ctx, asked.into)) : undefined;
  const ground = { ctx, tip, lines, upstream };
  await findSought(ground, asked.sought, isContinued, done);
  const continued = [...done].flatMap(([id, found]) => (found && !found.delivered ? { id, commit: found.commit } : []));
  await findDelivered(ground, { ...asked, landed: [...asked.landed, ...continued] }, done);
  return { done, refs: Object.fromEntries(lines.map(({ ref }, index) => [ref, stood[index] ?? null])) };
}
