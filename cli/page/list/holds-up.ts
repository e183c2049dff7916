import type { TaskStatus } from '../../../engine/read/types.js';
import { Reachability } from '../../../plan/parse/reachability.js';
import { shownAs, waveOf, withBarriers } from '../../../plan/waves.js';

/** Its dependents may start, as far as it is concerned. */
const isOutOfTheWay = ({ state, waiting }: TaskStatus) =>
  state === 'skipped' || (state === 'landed' && waiting?.kind !== 'delivery');

let last: { order: string[]; open: string; holdsUp(id: string): number } | undefined;

/** Gives a function that counts the tasks that wait for a task or a wave, directly or through others. */
export function holdUpsIn(tasks: Map<string, TaskStatus>, order: string[]): (id: string) => number {
  const all = [...tasks.values()];
  const open = all.map((task) => Number(isOutOfTheWay(task))).join('');
  if (last?.order === order && last.open === open) return last.holdsUp;

  const nodes = withBarriers(all).filter(({ id }) => {
    const task = tasks.get(id);
    return !task || !isOutOfTheWay(task);
  });
  const isTask = (id: string) => waveOf(id) === undefined;
  const reach = new Reachability(nodes, isTask);
  const barriers = new Map(nodes.flatMap(({ id }) => (isTask(id) ? [] : [[shownAs(id), id]])));
  // A task is among the nodes that are counted, and a barrier is not.
  const holdsUp = (id: string) =>
    Math.max(0, tasks.has(id) ? reach.count(id).count : reach.count(barriers.get(id) ?? '').count + 1);
  last = { order, open, holdsUp };
  return holdsUp;
}
