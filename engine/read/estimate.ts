import { dependencyOrder } from '../../plan/graph.js';
import type { Task } from '../../plan/plan.js';
import { withBarriers } from '../../plan/waves.js';
import { needsPerson, type TaskStatus } from './types.js';

export interface Pace {
  /** The milliseconds that the latest tasks of each kind took. */
  took: Record<'agent' | 'run', number[]>;
  /** When each task that is under way got its first worktree. */
  began: Array<{ task: string; at: number }>;
  /** How many executors may run at once. */
  jobs: number;
}

const medianOf = (times: number[]): number | undefined => times.toSorted((a, b) => a - b)[times.length >> 1];

/**
 * When the tasks that need no person should have landed: after their longest chain, or after all their work is shared
 * among the seats, whichever takes longer. Undefined if none is left, or if no task of some kind has landed yet.
 */
export function estimateEnd(planned: Task[], statuses: TaskStatus[], pace: Pace, now: number): number | undefined {
  const usual = { agent: medianOf(pace.took.agent), run: medianOf(pace.took.run) };
  const began = new Map(pace.began.map(({ task, at }) => [task, at]));
  const left = planned.filter((_, index) => !['landed', 'skipped'].includes(statuses[index]?.state ?? ''));
  const byId = new Map(left.map((task) => [task.id, task]));
  const stuck = new Set(statuses.filter((task) => task.state === 'blocked' || needsPerson(task)).map(({ id }) => id));
  const nodes = withBarriers(left);
  const needsOf = new Map(nodes.map(({ id, needs }) => [id, needs]));

  const ends = new Map<string, number>();
  let [work, longest, underWay] = [0, 0, 0];
  for (const id of dependencyOrder(nodes)) {
    const [task, needs = []] = [byId.get(id), needsOf.get(id)];
    if (needs.some((need) => stuck.has(need))) stuck.add(id);
    if (stuck.has(id)) continue;
    const whole = task ? usual[task.run === undefined ? 'agent' : 'run'] : 0;
    if (whole === undefined) return undefined;
    // A task that is overdue still has some way to go.
    const own = Math.max(whole / 10, whole - (now - (began.get(id) ?? now)));
    const end = own + needs.reduce((most, need) => Math.max(most, ends.get(need) ?? 0), 0);
    ends.set(id, end);
    [work, longest, underWay] = [work + own, Math.max(longest, end), underWay + Number(began.has(id))];
  }
  // A task gives up its seat before its checks, so more tasks than seats may be under way.
  return work > 0 ? now + Math.max(longest, work / Math.max(pace.jobs, underWay)) : undefined;
}
