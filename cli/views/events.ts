import type { LogChunk } from '../../engine/observe/follow.js';
import type { RunEvent } from '../../engine/read/events.js';
import { is } from '../../machines/tags.js';
import { oneLine, short } from '../text.js';
import { jobEnding } from './phrases.js';

export function eventLine(event: RunEvent, name: string): string {
  const { at, path, by, why, commit, reason, finding, attempts = 0 } = event;
  const details = [
    event.changes && `took up the plan: ${event.changes.join('; ')}`,
    by && `(${event.event} by ${by}${why ? `: ${why}` : ''})`,
    is(event, 'landed') && commit && short(commit),
    is(event, 'repairing') && (attempts > 0 ? `after attempt ${attempts}: ${finding}` : finding),
    reason && `${reason.kind}: ${reason.message}`,
  ];
  return oneLine(
    [new Date(at).toTimeString().slice(0, 8), name, event.step && `step ${event.step}`, path, ...details]
      .filter(Boolean)
      .join('  '),
  );
}

export const jobHeading = (job: LogChunk['job']) =>
  `── ${job.kind} ${job.step ? `${oneLine(job.step)}, ` : ''}${job.job}: ${oneLine(job.command).slice(0, 200)} (${oneLine(jobEnding(job))})`;

/** Whether an event is worth a line in the run's log. `ashore events` shows them all. */
export function isNoteworthy(step: RunEvent): boolean {
  const { kind, by, event } = step;
  if (event === 'start' || event === 'plan') return event === 'plan';
  // A new run finds every task done that the plan still lists.
  if (event === 'settle') return false;
  if (['task', 'wave', 'delivery', 'steps'].includes(kind)) return by !== undefined || !is(step, 'quiet');
  return is(step, 'checksBase', 'checksTip', 'backingOff', 'checkedOut');
}
