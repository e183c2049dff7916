import type { Status } from '../engine/read/status.js';

export const exitCodes = { done: 0, blocked: 1, refused: 2, waiting: 3, busy: 4, stopped: 130 };

export function exitCodeOf({ state, tasks }: Status): number {
  if (state === 'done') return exitCodes.done;
  return state === 'blocked' || tasks.some((task) => task.state === 'blocked') ? exitCodes.blocked : exitCodes.waiting;
}
