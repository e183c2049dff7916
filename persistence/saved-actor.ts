import {
  type Actor,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  type InspectionEvent,
} from 'xstate';
import type { Store } from './store.js';

/**
 * The write-ahead barrier. An invoked effect awaits this first, and so begins only when the snapshot that calls
 * for it is on disk. It throws if the machine has left that state meanwhile.
 */
export async function writtenAhead(store: Store, signal: AbortSignal): Promise<void> {
  // XState calls an invoked function before it tells the subscriber that saves the snapshot. Without this yield,
  // the flush that we wait for would be the one before.
  await null;
  await store.flushed();
  signal.throwIfAborted();
}

export interface KeepOptions {
  id: string;
  /** Used if the store has no record under `id`. */
  input?: unknown;
  /** What to restore. The caller has read it from the store, and checked it. */
  snapshot?: object;
  /** What to record of the event behind a snapshot. */
  describe?(event: AnyEventObject): unknown;
  /** Called with each snapshot, once it is on its way to the disk. */
  onSnapshot?(current: AnyMachineSnapshot, persisted: object): void;
  /** An error that the machine does not handle. Its stored snapshot stays as it was. */
  onError(error: unknown): void;
  inspect?(event: InspectionEvent): void;
}

/** An actor, not started yet, each of whose snapshots goes to the store. */
export function keep(store: Store, machine: AnyStateMachine, options: KeepOptions): Actor<AnyStateMachine> {
  const { id, input, snapshot, describe = ({ type }) => ({ type }) } = options;
  let cause: AnyEventObject = { type: 'xstate.init' };
  const actor = createActor(machine, {
    id,
    input,
    snapshot: snapshot && { status: 'active', output: undefined, error: undefined, ...snapshot },
    inspect(inspection) {
      if (inspection.type === '@xstate.microstep' && inspection.actorRef === actor) cause = inspection.event;
      options.inspect?.(inspection);
    },
  });

  let saved: unknown = snapshot && actor.getSnapshot();
  actor.subscribe({
    next(current) {
      if (current === saved) return;
      saved = current;
      // A large context that XState has built is a hash table, at eight times the size. A finished one is kept for good.
      const given = actor.getPersistedSnapshot();
      const persisted: typeof given = current.status === 'done' ? JSON.parse(JSON.stringify(given)) : given;
      store.put(id, persisted, describe(cause));
      options.onSnapshot?.(current, persisted);
    },
    error: options.onError,
  });
  return actor;
}
