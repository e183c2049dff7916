import { idOf, machineOf, ownerOf } from '../../machines/keys.js';
import type { Loss } from '../../persistence/load.js';

export interface LastKnown {
  seq: number;
  path: string;
}

/**
 * Whether lost records may have been later than what is known of a task, a wave or the run.
 * `surely`: they were its own, or it was in flight. `perhaps`: it was at rest, and only its traces can tell.
 */
export function damageTo(
  owner: string,
  last: LastKnown | undefined,
  losses: readonly Loss[],
): 'surely' | 'perhaps' | undefined {
  if (['skipped', 'passed'].includes(last?.path ?? '')) return undefined;
  // A task that is stopping has not left the machine that it started, so that one's lost records still matter.
  const later = losses.filter(({ seq }) => seq > (last?.seq ?? 0) || last?.path.endsWith('stopping'));
  // After a landing only a revert writes the task's own record.
  if (last?.path === 'landed' && later.some(({ id }) => id === idOf('task', owner))) return 'surely';
  if (last?.path === 'landed') return later.some(({ id }) => id === undefined) ? 'perhaps' : undefined;
  if (later.some(({ id }) => id !== undefined && ownerOf(machineOf(id)?.name ?? '') === owner)) return 'surely';
  if (!later.some(({ id }) => id === undefined)) return undefined;
  return last && last.path !== 'pending' && last.path !== 'blocked' ? 'surely' : 'perhaps';
}

export const damageMessage = (task: string) =>
  `the latest record of ${idOf('task', task)} is damaged; its work is kept`;
