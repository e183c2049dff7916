import { idOf, machineOf, ownerOf } from '../../machines/keys.js';
import { is, isUnderWay, type Position } from '../../machines/tags.js';
import type { Loss } from '../../persistence/load.js';

/**
 * Whether the lost records may be newer than the last known state of a task, a wave or the run. `surely`: they were its
 * own, or it was under way. `perhaps`: it was at rest, and only git and the job folders can tell.
 */
export function damageTo(
  owner: string,
  last: (Position & { seq: number }) | undefined,
  losses: readonly Loss[],
): 'surely' | 'perhaps' | undefined {
  if (is(last, 'finished') && !is(last, 'landed')) return undefined;
  // A task that is stopping still waits for the machine that it started, so that machine's lost records matter.
  const later = losses.filter(({ seq }) => seq > (last?.seq ?? 0) || is(last, 'stopping'));
  // After a landing only a revert writes the task's own record.
  if (is(last, 'landed') && later.some(({ id }) => id === idOf('task', owner))) return 'surely';
  if (is(last, 'landed')) return later.some(({ id }) => id === undefined) ? 'perhaps' : undefined;
  if (later.some(({ id }) => id !== undefined && ownerOf(machineOf(id)?.name ?? '') === owner)) return 'surely';
  if (!later.some(({ id }) => id === undefined)) return undefined;
  return isUnderWay(last) || is(last, 'fixing', 'reopened') ? 'surely' : 'perhaps';
}

export const damageMessage = (task: string) =>
  `the latest record of ${idOf('task', task)} is damaged; its work is kept`;
