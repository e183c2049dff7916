import type { RunEvent } from '../../engine/read/events.js';
import { oneLine, short } from '../text.js';

export function eventLine(event: RunEvent, name: string): string {
  const { at, path, by, why, commit, reason, finding, attempts = 0 } = event;
  const details = [
    event.changes && `took up the plan: ${event.changes.join('; ')}`,
    by && `(${event.event} by ${by}${why ? `: ${why}` : ''})`,
    path === 'landed' && commit && short(commit),
    path === 'executing.remediating' && `after attempt ${attempts}: ${finding}`,
    reason && `${reason.kind}: ${reason.message}`,
  ];
  return oneLine([new Date(at).toTimeString().slice(0, 8), name, path, ...details].filter(Boolean).join('  '));
}

/** Whether an event is worth a line in the run's log. `ashore events` shows them all. */
export function isNoteworthy({ kind, path, by, event }: RunEvent): boolean {
  if (event === 'start') return false;
  if (event === 'plan') return true;
  if (kind === 'run') return path === 'starting.checking' || path === 'checking';
  if (kind === 'wave') return path !== 'gathering' && path !== 'attributing';
  if (kind === 'delivery') return /^(publishing|open|merging|waiting|delivered)$/.test(path);
  if (kind !== 'task') return path === 'waiting' || path === 'checkedOut';
  return by !== undefined || !/queued|basing|clearing|committing|inspecting|assessing|refreshing/.test(path);
}
