import type { CheckContext } from '../../machines/check/context.js';
import type { CheckList } from '../../machines/check/selection.js';
import { is } from '../../machines/tags.js';
import type { StoredRecord } from '../../persistence/record.js';
import { type Seen, seenOf } from './records.js';

// Compaction keeps what `why`, `report` and `events` read. They leave out the rest from the start, so they tell the
// same story before and after it.

/** Whether the latest evidence is of a regression check that passed, and so is counted in `regressions`. */
export const isCounted = ({ evidence, regressions }: CheckContext) =>
  regressions !== undefined && evidence?.origin === 'regression' && !evidence.failure;

/** A step from a regression check that passed to the next check. A run has as many as the square of its tasks. */
export const isRoutine = (seen: Seen) =>
  seen.kind === 'check' &&
  isCounted(seen.context) &&
  !seen.isDone &&
  !is(seen, 'backingOff') &&
  ['granted', 'xstate.done.actor.runCheck'].includes(seen.cause.type);

/** Each note is in the event that gave it. The story reads only the last one, for the question that it answers. */
function contextToKeep(seen: Seen): object {
  if (seen.kind === 'task')
    return { ...seen.context, notes: seen.context.notes.slice(-1), tried: [], steps: undefined };
  if (seen.kind === 'steps') return { ...seen.context, notes: [], earlier: [] };
  if (seen.kind !== 'remediation') return seen.context;
  return { ...seen.context, assignment: { ...seen.context.assignment, notes: [], tried: [], outlines: undefined } };
}

/** A snapshot without the inputs of its effects, or undefined if history has no use for it. */
export function summariseSnapshot(record: StoredRecord): unknown {
  const seen = seenOf(record);
  if (!seen) return record.data;
  if (isRoutine(seen)) return undefined;
  const { status, value } = Object(record.data);
  return { status, value, context: contextToKeep(seen) };
}

/** Each regression check is in the list of the task that it belongs to. */
export function summariseList({ data }: StoredRecord): CheckList {
  const { checks, retired }: CheckList = Object(data);
  return { checks: checks.filter(({ origin }) => origin !== 'regression'), retired };
}
