import type { Asked, Findings, Sought } from '../../actors/delivery/done.js';
import type { Arrived } from '../../actors/delivery/shared-work.js';
import { hashOf } from '../../actors/git/trailers.js';
import type { DeliveryContext } from '../../machines/delivery/context.js';
import { is, type Position } from '../../machines/tags.js';
import type { Policy, TaskContext } from '../../machines/task/context.js';
import type { TaskEvent } from '../../machines/task/events.js';
import { isFollowUpName } from '../../machines/task/follow-up.js';
import { isSyncName } from '../../machines/task/sync.js';
import type { Plan, Task } from '../../plan/plan.js';
import { repeats } from '../../plan/repeat.js';
import { reposOf } from '../../plan/repositories.js';
import type { Ledger } from '../past/ledger.js';
import { jobDigest } from '../runtime/policy.js';

// Brings the tasks' records into line with what git shows of them. An engine stores the result, and `status` only shows it.

type Stored = Position & { context: TaskContext };
export type Correction = Extract<TaskEvent, { type: 'settle' | 'renew' | 'reconcile' }>;

/** What came before this run. */
export interface Past {
  isFresh: boolean;
  ledgers(): Ledger[];
}

export interface Books extends Past {
  plan(): Plan;
  tasks: ReadonlyMap<string, Stored>;
  deliveries(): Iterable<{ context: DeliveryContext }>;
  policyOf(task: Task): Policy;
  findDone(asked: Asked & { repo: string | undefined }): Promise<Findings>;
  correct(task: string, correction: Correction): void;
}

/** The commits of the integration branch whose work the base is known to have. Each repository ignores the others'. */
export function arrivedIn({ tasks, deliveries }: Pick<Books, 'tasks' | 'deliveries'>): Arrived[] {
  const merged = [...deliveries()].flatMap(({ context: { whole, ofRun, arrival, landed, survey } }) => {
    const as = arrival?.merge?.commit ?? survey?.base.commit;
    return arrival && !whole && !ofRun && as ? { commit: landed.commit, as } : [];
  });
  const settled = [...tasks.values()].flatMap(({ context: { commit, delivered, work } }) =>
    commit && delivered && work ? { commit, as: delivered.commit } : [],
  );
  return [...settled, ...merged];
}

/** Whether a delivered task's id now stands for another prompt or command. */
const isRenewed = (task: Task, state: Stored | undefined) =>
  is(state, 'landed') && state?.context.delivered !== undefined && state.context.policy?.job !== jobDigest(task);

/** Nobody is at work on it, and no person has taken it back. */
function isOpen(state: Stored | undefined): boolean {
  if (!state) return true;
  const { reverted, reason, holds, commit, delivered } = state.context;
  if (is(state, 'landed')) return delivered?.isMissing === true;
  return is(state, 'pending', 'blocked') && !reverted && !commit && !holds.workspace && reason?.kind !== 'reverted';
}

function soughtAmong(books: Books, tasks: Task[]): Sought[] {
  let earlier: Map<string, Ledger['delivered']> | undefined;
  const earlierOf = ({ id, repo }: Task) => {
    if (!earlier) {
      earlier = new Map();
      for (const entry of books.ledgers().flatMap(({ delivered }) => delivered))
        earlier.set(entry.id, [...(earlier.get(entry.id) ?? []), entry]);
    }
    return earlier.get(id)?.filter((entry) => entry.repo === repo) ?? [];
  };
  const renamed = [...books.tasks.values()].flatMap(({ context }) => (context.formerly ? context : []));
  return tasks.flatMap((task): Sought | [] => {
    const { id } = task;
    const state = books.tasks.get(id);
    const hasBegun = Boolean(state?.context.policy) && !is(state, 'landed');
    const isRepeated = repeats(books.plan(), task);
    if (!isOpen(state) || (isRepeated && (hasBegun || books.isFresh))) return [];
    const hash = hashOf(task);
    const scope = isRepeated ? 'branch' : hasBegun || books.isFresh ? 'new' : 'all';
    const known = scope === 'all' ? earlierOf(task) : [];
    const same = known.findLast((entry) => entry.hash === hash);
    const mayMatchByName = state?.context.renewedAt === undefined && (same !== undefined || known.length === 0);
    const taken = renamed.flatMap(({ formerly, commit }) => (commit && formerly?.includes(id) ? commit : []));
    return { id, hash, scope, mayMatchByName, taken, earlier: same };
  });
}

export interface Settled {
  /** The run's own tasks that the base has gained, by the base's commit. */
  arrivals: Array<{ repo: string | undefined; line: string; commit: string; tasks: string[] }>;
  refs: Map<string | undefined, Findings['refs']>;
}

/** Returns true if another look is needed. */
async function settleIn(books: Books, repo: string | undefined, into: string | undefined, settled: Settled) {
  const plan = books.plan();
  const tasks = plan.tasks.filter((task) => task.repo === repo && !isSyncName(task.id) && !isFollowUpName(task.id));
  for (const task of tasks) if (isRenewed(task, books.tasks.get(task.id))) books.correct(task.id, { type: 'renew' });
  const before = new Map(books.tasks);
  const landed = [...before].flatMap(([id, state]) => {
    const { commit, delivered, policy } = state.context;
    const counts = is(state, 'landed') && policy?.repo === repo && !delivered?.isMissing && !isSyncName(id);
    return counts && commit ? { id, commit, delivered } : [];
  });
  const sought = soughtAmong(books, tasks);
  if (sought.length + landed.length === 0) return false;
  const { done, refs } = await books.findDone({ repo, into, sought, landed, arrived: arrivedIn(books) });
  settled.refs.set(repo, refs);

  // From here on nothing is awaited, so all of it goes into one batch.
  const found = new Map(tasks.flatMap((task) => (done.has(task.id) ? [[task.id, task] as const] : [])));
  const soughtIds = new Set(sought.map(({ id }) => id));
  let isOutdated = false;
  for (const [id, news] of done) {
    const [state, task] = [books.tasks.get(id), found.get(id)];
    // A person or the plan may have moved the task meanwhile. It must then be looked at again, before it can start.
    if (state !== before.get(id) || (soughtIds.has(id) && books.plan() !== plan && !isSameJob(task, books.plan()))) {
      isOutdated = true;
      continue;
    }
    if (!news) books.correct(id, { type: 'reconcile', commit: null });
    else if (soughtIds.has(id) && task) {
      if (!(news.delivered?.isMissing && state?.context.delivered?.isMissing))
        books.correct(id, { type: 'settle', ...news, policy: books.policyOf(task) });
    } else {
      books.correct(id, { type: 'settle', ...news });
      if (!news.delivered || state?.context.delivered) continue;
      const { line, commit } = news.delivered;
      const arrival = settled.arrivals.find((each) => each.commit === commit && each.repo === repo);
      if (arrival) arrival.tasks.push(id);
      else settled.arrivals.push({ repo, line, commit, tasks: [id] });
    }
  }
  return isOutdated || tasks.some((task) => isRenewed(task, books.tasks.get(task.id)));
}

const isSameJob = (task: Task | undefined, plan: Plan) =>
  plan.tasks.some((each) => each.id === task?.id && jobDigest(each) === jobDigest(task));

/** An engine that has ended takes no correction, and would be looked at for ever. */
const mostLooks = 10;

/** `into` is a base other than the run's own. */
export async function settleTasks(books: Books, into?: string): Promise<Settled> {
  const settled: Settled = { arrivals: [], refs: new Map() };
  for (const repo of reposOf(books.plan()))
    for (let looks = 0; looks < mostLooks; looks++) if (!(await settleIn(books, repo, into, settled))) break;
  return settled;
}
