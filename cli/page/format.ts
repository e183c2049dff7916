import prettyMs from 'pretty-ms';
import type { TaskStatus } from '../../engine/read/types.js';
import type { Usage } from '../../machines/values.js';
import { needsAttention } from '../views/phrases.js';

export const inPixels = (lengths: Record<string, number>) =>
  Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));

/** The colour that a task is shown in. */
export const toneOf = (task: TaskStatus) =>
  (task.state !== 'blocked' || task.reverted) && needsAttention(task) ? 'waiting' : task.state;

/** Colour is never the only sign of a state. */
export const marks = {
  pending: '○',
  allocating: '◔',
  executing: '●',
  accepting: '◑',
  landed: '✓',
  blocked: '✕',
  skipped: '–',
  waiting: '?',
};

export const duration = (ms: number) => prettyMs(ms, { secondsDecimalDigits: ms < 10_000 ? 1 : 0, unitCount: 2 });

export const clock = (at: string | number) => new Date(at).toLocaleTimeString('en-GB');

export function price({ usd, unpriced, estimated }: Usage): string {
  const known = usd > 0 || unpriced === 0 ? `${estimated ? 'about ' : ''}$${usd.toFixed(2)}` : '';
  return [known, unpriced > 0 && `${unpriced} unpriced`].filter(Boolean).join(' + ');
}
