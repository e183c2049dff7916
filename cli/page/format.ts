import prettyMs from 'pretty-ms';
import { isSetAside, type TaskStatus } from '../../engine/read/types.js';
import type { Usage } from '../../machines/values.js';
import { doingIn } from '../charts/words.js';
import { needsAttention } from '../views/phrases.js';

export const inPixels = (lengths: Record<string, number>) =>
  Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));

/** The colour that a task is shown in. */
export function toneOf(task: TaskStatus) {
  if (isSetAside(task)) return 'skipped';
  return (task.state !== 'blocked' || task.reverted) && needsAttention(task) ? 'waiting' : task.state;
}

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

export const outcomeMarks = { good: '✓', bad: '✕', person: '◆', plain: '' };

export const isWave = (task: TaskStatus) => 'cycles' in task;

/** What a task is doing or waits for, in words. */
export function lineOf(task: TaskStatus): string {
  const { reason, waiting, activity, state, path, title, id, delivered, delivery } = task;
  if (isSetAside(task)) return `cancelled, because ${task.source?.withdrawn}`;
  const landed = delivered ? 'delivered' : delivery?.state === 'open' ? 'its pull request is open' : 'landed';
  const resting =
    state === 'landed' ? (isWave(task) ? 'passed' : landed) : doingIn(isWave(task) ? 'wave' : 'task', path);
  const isQuiet = ['landed', 'pending', 'skipped'].includes(state) && title !== id;
  return (
    (reason ?? waiting)?.message ?? (activity ? `${resting}: ${activity}` : isQuiet ? `${resting} · ${title}` : resting)
  );
}

export { short } from '../../machines/short.js';

export const count = (figure: number) => figure.toLocaleString('en');

export const counted = (figure: number, noun: string) => `${count(figure)} ${noun}${figure === 1 ? '' : 's'}`;

export const duration = (ms: number) => prettyMs(ms, { secondsDecimalDigits: ms < 10_000 ? 1 : 0, unitCount: 2 });

/** The local time, with the date unless that is today's. Swedish writes both in the order of ISO 8601. */
export function clock(at: string | number): string {
  const [text, today] = [new Date(at).toLocaleString('sv'), new Date().toLocaleDateString('sv')];
  return text.startsWith(today) ? text.slice(11) : text.slice(0, 16);
}

export const dollars = (usd: number) => `$${usd.toFixed(2)}`;

export function price({ usd, unpriced, estimated }: Usage): string {
  const known = usd > 0 || unpriced === 0 ? `${estimated ? 'about ' : ''}${dollars(usd)}` : '';
  return [known, unpriced > 0 && `${count(unpriced)} unpriced`].filter(Boolean).join(' + ');
}
