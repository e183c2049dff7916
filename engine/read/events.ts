import { finishName, idOf, type MachineKind, ownerOf, runName } from '../../machines/keys.js';
import { commitOfStep } from '../../machines/steps/standing.js';
import type { PathOf } from '../../machines/tags.js';
import type { Reason } from '../../machines/values.js';
import type { StoredRecord } from '../../persistence/record.js';
import { shownAs } from '../../plan/waves.js';
import { type Edit, recordIds } from '../format.js';
import { type Cause, type Seen, seenOf } from './records.js';
import { isRoutine } from './summary.js';

export interface EventFields {
  seq: number;
  at: string;
  /** Such as `task/cart` or `landing/cart/7`. */
  machine: string;
  task: string | null;
  /** What happened: a command, or the end of an effect such as `execute.done`. */
  event: string;
  /** Who asked for it, and why. */
  by?: string;
  why?: string;
  attempts?: number;
  agent?: string;
  commit?: string;
  /** Of `steps`: the id of the step that is due. `commit` is the one that it runs on. */
  step?: string;
  reason?: Reason;
  /** The first of the findings that are open. */
  finding?: string;
  /** Of `plan`: what changed, such as `removed verify` or `added task cart`. */
  changes?: string[];
}

/** One transition of one machine, or the run's taking up a changed plan, which is the event `plan`. */
export type RunEvent = {
  [Kind in MachineKind]: EventFields & {
    kind: Kind;
    /** The state that it led to. */
    path: PathOf<Kind>;
  };
}[MachineKind];

const nameOf = ({ type, halt }: Cause) =>
  halt?.kind ?? type.replace(/^xstate\.(done|error)\.actor\.(.*)$/, '$2.$1').replace('xstate.init', 'start');

function detailsOf(seen: Seen): Partial<EventFields> {
  if (seen.kind === 'run' || seen.kind === 'wave') return { reason: seen.context.reason ?? undefined };
  if (seen.kind === 'steps') return { step: seen.context.due[0]?.id, commit: commitOfStep(seen.context) ?? undefined };
  if (seen.kind !== 'task') return {};
  const { attempts, commit, reason, findings } = seen.context;
  return {
    attempts,
    agent: seen.context.agent?.agent,
    commit: commit ?? undefined,
    reason: reason ?? undefined,
    finding: findings[0]?.title,
  };
}

function eventOfEdit({ seq, at, cause, data }: StoredRecord): RunEvent {
  const [{ path, changes }, { by }] = [data as Edit & { path: PathOf<'run'> }, cause as Cause];
  const machine = idOf('run', runName);
  return { seq, at: new Date(at).toISOString(), machine, kind: 'run', task: null, event: 'plan', path, by, changes };
}

export function eventOf(record: StoredRecord): RunEvent | undefined {
  if (record.id === recordIds.edit) return eventOfEdit(record);
  const seen = seenOf(record);
  if (!seen || isRoutine(seen)) return undefined;
  const { seq, kind, name, path, cause } = seen;
  return {
    seq,
    at: new Date(seen.at).toISOString(),
    machine: idOf(kind, name),
    kind,
    task: [runName, finishName].includes(ownerOf(name)) ? null : shownAs(ownerOf(name)),
    event: nameOf(cause),
    path,
    by: cause.by ?? cause.halt?.by,
    why: cause.halt?.why || undefined,
    ...detailsOf(seen),
    // A record's checksum and version vouch that its path is one of its machine's.
  } as RunEvent;
}
