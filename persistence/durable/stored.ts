import type { StateValue } from 'xstate';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** What a machine may hold. An actor or a live value appears as a small object that stands for it. */
export type StoredValue =
  | Json
  | bigint
  | Date
  | RegExp
  | URL
  | Error
  | ArrayBufferView
  | Map<StoredValue, StoredValue>
  | Set<StoredValue>
  | StoredValue[]
  | { [key: string]: StoredValue | undefined };

/** XState's persisted snapshot of an actor and all below it. Only a machine has `value` and `children`. */
export interface StoredSnapshot {
  status: string;
  value?: StateValue;
  context?: StoredValue;
  output?: StoredValue;
  children?: Record<string, StoredChild>;
  timers?: StoredTimer[];
}

export interface StoredChild {
  src: string;
  snapshot: StoredSnapshot;
  /** The number by which actors other than its parent refer to it. */
  serial?: number;
  /** Its id, if a later child has taken its place in `children`. */
  id?: string;
  /** No state invokes this child. */
  isSpawned?: boolean;
  systemId?: string;
  syncSnapshot?: boolean;
}

/** An `after`, or any other delayed event. */
export interface StoredTimer {
  id?: string;
  /** An actor, as the ids on the way down from the snapshot that lists this timer. */
  source: string[];
  /** The same, or a child's `serial`. The root's is 0. */
  target: string[] | number;
  event: { type: string };
  /** The deadline, or null for an `after` that has fired while its state was not left. */
  at: number | null;
}

export const isSnapshot = (data: unknown): data is StoredSnapshot => isJsonObject(data) && 'status' in data;
