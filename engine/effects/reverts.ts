import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { isUnderWay } from '../../machines/tags.js';
import { allDependentsOf, dependentsOf } from '../../plan/graph.js';
import { listed } from '../../plan/warnings.js';
import type { Uses } from '../runtime/runtime.js';

/** Lets a revert of a cascade go on once the tasks before it are at rest, unless that would strand one on the branch. */
export async function awaitReverts(
  { config, machines: { task } }: Uses<'config' | 'machines'>,
  { key, after }: InputOf<'awaitReverts'>,
): Promise<OutputOf<'awaitReverts'>> {
  const busy = after.filter((id) => isUnderWay(task.states.get(id)));
  await Promise.all(busy.map((id) => task.until(id, (state) => !isUnderWay(state))));
  const ahead = new Set([...after, ...allDependentsOf(dependentsOf(config.plan.tasks), ownerOf(key))]);
  const staying = [...ahead].filter((id) => task.contextOf(id)?.commit);
  if (staying.length === 0) return { kind: 'clear' };
  return { kind: 'gaveOut', message: `${listed(staying)} had to be reverted first, and stayed on the branch` };
}
