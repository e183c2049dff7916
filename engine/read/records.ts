import type { CheckContext } from '../../machines/check/context.js';
import type { DeliveryContext } from '../../machines/delivery/context.js';
import type { FinishContext } from '../../machines/finish/context.js';
import { type MachineKind, machineOf, pathOf, type StateValue } from '../../machines/keys.js';
import type { LandingContext } from '../../machines/landing/context.js';
import type { ReadingContext } from '../../machines/reading/context.js';
import type { RemediationContext } from '../../machines/remediation/context.js';
import type { ReviewContext } from '../../machines/review/context.js';
import type { RunContext } from '../../machines/run/context.js';
import type { TaskContext } from '../../machines/task/context.js';
import type { WaveContext } from '../../machines/wave/context.js';
import type { StoredRecord } from '../../persistence/record.js';

interface Contexts {
  run: RunContext;
  wave: WaveContext;
  review: ReviewContext;
  reading: ReadingContext;
  task: TaskContext;
  remediation: RemediationContext;
  landing: LandingContext;
  check: CheckContext;
  delivery: DeliveryContext;
  finish: FinishContext;
}

export interface Cause {
  type: string;
  by?: string;
  halt?: { kind: string; by: string; why: string };
  why?: string;
  note?: string;
  text?: string;
  finding?: string;
  recheck?: boolean;
}

export type Seen<Kind extends MachineKind = MachineKind> = {
  [Each in Kind]: {
    kind: Each;
    name: string;
    path: string;
    context: Contexts[Each];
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
  return {
    kind: machine.kind,
    name: machine.name,
    path: pathOf(value),
    context,
    isDone: status === 'done',
    seq,
    at,
    cause,
  } as Seen;
}
