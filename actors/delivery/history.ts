import type { Style } from '../../machines/delivery/context.js';
import { repeats } from '../../plan/repeat.js';
import { presentIds } from '../git/branch/revert.js';
import { isAncestor, startAt, workAt, writeCommit, writeCommitAs } from '../git/commits.js';
import { mergeFrom } from '../git/merge-tree.js';
import { withTrailer } from '../git/message.js';
import { type Logged, logOf, type Mark, markOf, marksIn, marksOn, trailersOf } from '../git/trailers.js';
import type { RepoContext } from '../repo-context.js';
import { noteJoin } from './joins.js';
import { commitMerge, keep, type Tip } from './merge.js';
import { type Arrived, findSharedWork, mergeShared, type OwnCommit } from './shared-work.js';

// The commits that `finish` puts on top of a base. Their last tree is the same in every style.

export interface Order {
  /** The integration branch's tip, and what it goes on top of. */
  tip: Tip;
  onto: Tip;
  style: Style | undefined;
  /** The subject of a merge commit. */
  subject: string;
  arrived: Arrived[];
  unmarked: string[];
  /** The newest commit of the base's other line that the tip has. It stays in the history as it is. */
  beside?: Tip;
}

const onlyMarks = 'Record which tasks are done';

const subjectOf = ({ message }: Logged) => message.split('\n', 1).join();

/** A task that was reverted, and has not landed since, leaves no trailer in a squashed commit. */
function net(marks: Mark[]): Mark[] {
  const kept = new Map<string, Mark>();
  for (const mark of marks) {
    const key = `${mark.task} ${mark.hash}`;
    if (kept.get(key)?.isRevert === !mark.isRevert) kept.delete(key);
    else kept.set(key, mark);
  }
  return [...kept.values()];
}

const signed = (message: string, marks: Mark[]) =>
  marks.length > 0 ? withTrailer(message, trailersOf(marks)) : `${message}\n`;

/** The message of one commit that stands for these. It begins with the first subject, whose form the hooks accepted. */
function squashMessage(all: Logged[], marks: Mark[], otherwise: string): string {
  const own = all.flatMap(({ commit, message }) => marksIn(commit, message));
  const left = new Set<Mark>(net(own));
  const undone = new Set(own.flatMap((mark) => (left.has(mark) ? [] : mark.commit)));
  const commits = all.filter(({ commit }) => !undone.has(commit));
  const [first, ...more] = commits;
  if (!first) return signed(otherwise, marks);
  if (more.length === 0) return signed(first.message.replace(/^Ashore-\w+: .*\n?/gm, '').trim(), marks);
  const subject = `${[...subjectOf(first)].slice(0, 80).join('')}, and ${more.length} more`;
  return signed(`${subject}\n\n${commits.map((each) => `- ${subjectOf(each)}`).join('\n')}`, marks);
}

/** A repeating task that changed nothing has nothing to show, and its trailer is evidence of nothing. */
async function idleOf(ctx: RepoContext, own: OwnCommit[]): Promise<Set<OwnCommit>> {
  const idle = new Set<OwnCommit>();
  for (const each of own) {
    const task = each.marks[0] && ctx.task(each.marks[0].task);
    const work = task?.allowEmpty && repeats(ctx.plan, task) && (await workAt(ctx.git, each.commit));
    if (work && work.tree === work.baseTree) idle.add(each);
  }
  return idle;
}

/** Applies each commit in turn. One that needs a later repair, or that is now empty, is left for the closing commit. */
export async function replay<Each extends Logged>(ctx: RepoContext, commits: Each[], start: Tip) {
  let head = start;
  const left: Each[] = [];
  for (const each of commits) {
    const work = await workAt(ctx.git, each.commit);
    if (work?.base === head.commit) {
      head = work;
      continue;
    }
    const merged = work && (await mergeFrom(ctx.git, work.base, head.tree, work.tree));
    const isLost = merged?.tree === head.tree && work?.tree !== work?.baseTree;
    if (!merged || merged.conflicted.length > 0 || isLost) left.push(each);
    else head = await keep(ctx, merged.tree, await writeCommitAs(ctx, merged.tree, [head.commit], each), [head.commit]);
  }
  return { head, left };
}

/** The trailers that no commit would otherwise bring: of work that was squashed in without them, and of new ids. */
async function owedMarks(
  ctx: RepoContext,
  own: OwnCommit[],
  onto: Tip,
  unmarked: string[],
  presentId: (id: string) => string,
) {
  const silent = [
    ...unmarked.map((id) => markOf(ctx.task(id))),
    ...own.flatMap(({ elsewhere, marks }) => (elsewhere ? marks : [])),
  ];
  const since = unmarked.length > 0 ? [] : [`^${own[0]?.parents[0]}`];
  const there = silent.length > 0 ? await marksOn(ctx.git, [onto.commit, ...since]) : [];
  const isThere = (mark: Mark) => there.some(({ task, hash }) => task === mark.task && hash === mark.hash);
  const renamed = own.flatMap(({ marks }) => marks).filter(({ task }) => presentId(task) !== task);
  return [...new Set([...silent.filter((mark) => !isThere(mark)), ...renamed])];
}

/** Returns `onto` itself if the tip has nothing for it, or on a conflict. */
export async function historyFor(ctx: RepoContext, order: Order): Promise<Tip & { conflicted: string[] }> {
  const { git } = ctx;
  const { tip, style, subject, arrived, beside } = order;
  const isAhead = beside !== undefined && (await isAncestor(git, order.onto.commit, beside.commit));
  const onto = isAhead ? beside : order.onto;
  const others = beside && !(await isAncestor(git, beside.commit, onto.commit)) ? [beside.commit] : [];
  const result = ({ commit, tree }: Tip, conflicted: string[] = []) => ({ commit, tree, conflicted });
  if (await isAncestor(git, tip.commit, onto.commit)) return result(onto);

  const shared = await findSharedWork(ctx, tip, onto, { arrived, beside: others });
  const { tree, conflicted } = await mergeShared(ctx, tip, onto, shared, onto);
  if (conflicted.length > 0) return result(order.onto, conflicted);
  const [idle, presentId] = [await idleOf(ctx, shared.own), await presentIds(ctx)];
  const due = shared.own.filter((each) => !each.elsewhere && !idle.has(each));
  const owed = await owedMarks(ctx, shared.own, onto, order.unmarked, presentId);
  const marksOf = (commits: OwnCommit[]) =>
    net(
      [...new Set([...commits.flatMap(({ marks }) => marks), ...owed])].map((mark) => ({
        ...mark,
        task: presentId(mark.task),
      })),
    );
  // A squash by hand has left nothing to bring. Commits that only undo one another are still history worth having.
  const isForward = await isAncestor(git, onto.commit, tip.commit);
  const hasHistory = async () => due.length > 0 && ((isForward && !style) || (await areEmpty(ctx, due)));
  if (tree === onto.tree && others.length === 0 && !(await hasHistory())) return result(onto);

  // A merge would bring along what the base has in another form, what it has dropped, and empty commits.
  if (style === undefined && shared.covered.length === 0 && due.length === shared.own.length) {
    if (isForward && owed.length === 0) return result(tip);
    return result(await commitMerge(ctx, tree, [onto.commit, tip.commit], signed(subject, marksOf([]))));
  }
  const { head, left } = style === 'squash' ? { head: onto, left: due } : await replay(ctx, due, onto);
  const [marks, parents] = [marksOf(left), [head.commit, ...others]];
  const isComplete = head.tree === tree && others.length + marks.length === 0;
  const closing = () =>
    left.length > 0
      ? writeCommit(ctx, tree, parents, squashMessage(left, marks, subject)).then((commit) =>
          keep(ctx, tree, commit, parents),
        )
      : commitMerge(ctx, tree, parents, signed(tree === head.tree && others.length === 0 ? onlyMarks : subject, marks));
  const made = isComplete ? head : await closing();
  await noteJoin(ctx, 'delivery', made, tip.commit);
  return result(made);
}

/** An empty commit's trailer is all that shows, in another clone, that its task is done. */
async function areEmpty({ git }: RepoContext, commits: OwnCommit[]): Promise<boolean> {
  for (const { commit } of commits) {
    const work = await workAt(git, commit);
    if (work?.tree !== work?.baseTree) return false;
  }
  return true;
}

/** The newest commit of another line that the tip has, unless that would bring back a dropped one. */
export async function besideOf(ctx: RepoContext, tip: Tip, line: Tip | undefined, dropped: string[]) {
  const shared = line && (await ctx.git.text(['merge-base', tip.commit, line.commit], { allow: [1] }));
  for (const commit of shared ? dropped : []) if (await isAncestor(ctx.git, commit, shared ?? '')) return undefined;
  return shared ? startAt(ctx.git, shared) : undefined;
}

/** The trailers of every task that a pull request's commit has and its base lacks. */
export async function trailersBetween(ctx: RepoContext, commit: string, base: string): Promise<string> {
  const marks = net(await marksOn(ctx.git, [commit, `^${base}`]));
  return marks.length > 0 ? `${trailersOf(marks)}\nAshore-Run: ${ctx.plan.name}` : '';
}

/** What follows the subject if a forge squashes the pull request. A forge's own default may leave the trailers out. */
export async function squashBodyOf(ctx: RepoContext, commit: string, base: string): Promise<string> {
  const commits = await logOf(ctx.git, [commit, `^${base}`], ['--no-merges']);
  const body = squashMessage(commits, [], '').split('\n').slice(1).join('\n').trim();
  return withTrailer(`\n\n${body}`, await trailersBetween(ctx, commit, base)).trim();
}
