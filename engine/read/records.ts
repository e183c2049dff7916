import type { ContextOf } from '../../machines/catalogue.js';
import { type MachineKind, machineOf, pathOf, type StateValue } from '../../machines/keys.js';
import type { PathOf } from '../../machines/tags.js';
import type { StoredRecord } from '../../persistence/record.js';

export interface Cause {
  type: string;
  by?: string;
  halt?: { kind: string; by: string; why: string };
  why?: string;
  note?: string;
  text?: string;
  finding?: string;
  recheck?: boolean;
  step?: string;
  verdict?: string;
}

export type Seen<Kind extends MachineKind = MachineKind> = {
  [Each in Kind]: {
    kind: Each;
    name: string;
    path: PathOf<Each>;
    context: ContextOf<Each>;
    isDone: boolean;
    seq: number;
    at: number;
    cause: Cause;
  };
}[Kind];

/**
 * A stored record as a machine's state. A reader acts on nothing and must start fast, so it trusts a record's checksum
 * and version. Only the engine validates records with zod.
 */
export function seenOf({ id, seq, at, cause, data }: StoredRecord): Seen | undefined {
  const machine = machineOf(id);
  if (!machine || !data) return undefined;
  const { value, context, status } = data as { value: StateValue; context: unknown; status: string };
  const { kind, name } = machine;
  return { kind, name, path: pathOf(value), context, isDone: status === 'done', seq, at, cause } as Seen;
}
