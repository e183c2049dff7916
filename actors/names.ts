import { createHash } from 'node:crypto';
import { ownerOf, stepsOf } from '../machines/keys.js';

export const digest = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

/** A task's name in refs and folders. The hash tells apart `Cart` and `cart`, which are one name on macOS. */
export function slugOf(id: string): string {
  const cleaned = id
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 40)
    .replace(/^-|-$/g, '');
  return `${cleaned || 'task'}-${digest(id).slice(0, 8)}`;
}

/** An effect's key as a relative path: its task's slug, then its steps. */
export const pathOfKey = (key: string) => `${slugOf(ownerOf(key))}/${stepsOf(key)}`;

/** The key of one of the several jobs that an effect runs. Stopping the effect's key stops it too. */
export const partOf = (key: string, part: string) => `${key}+${part}`;

/** Orders the steps of keys as they were taken: 2, 2.1, 10. */
export const byStep = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });

/** Of the steps under a task's refs, the one with its latest work. A landing's candidate stands on other tasks' work. */
export const latestWorkAmong = (steps: string[]) =>
  steps.toSorted(byStep).findLast((name) => !name.includes('.') || name.endsWith('+saved'));
