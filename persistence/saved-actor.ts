import {
  type ActorOptions,
  type AnyEventObject,
  type AnyStateMachine,
  createActor,
  type InspectionEvent,
} from 'xstate';
import type { Store } from './store.js';

/** The write-ahead barrier: an effect awaits this, and so begins only when the snapshot that calls for it is on disk. */
export async function writtenAhead(store: Pick<Store, 'flushed'>): Promise<void> {
  // XState calls an invoked function before it tells the subscriber that saves the snapshot. Without this yield,
  // the flush that we wait for would be the one before.
  await null;
  await store.flushed();
}

interface SaveOptions<Snapshot> extends Pick<ActorOptions<AnyStateMachine>, 'clock' | 'input'> {
  id: string;
  /** The snapshot to restore, which the caller has checked. Without it the machine starts from `input`. */
  stored?: object;
  /** Returns what to store of the actor, or undefined if nothing has changed. */
  snapshotOf(): Snapshot | undefined;
  put(snapshot: Snapshot, cause: AnyEventObject | undefined): void;
  inspect(event: InspectionEvent): void;
}

/** The core that saves every machine, the engine's and a program's own. The actor is not started yet. */
export function savedActor<Snapshot>(
  machine: AnyStateMachine,
  { stored, snapshotOf, put, ...options }: SaveOptions<Snapshot>,
) {
  const snapshot = stored && ({ status: 'active', output: undefined, error: undefined, ...stored } as const);
  return {
    actor: createActor(machine, { ...options, snapshot }),
    save(cause: AnyEventObject | undefined): void {
      const current = snapshotOf();
      if (current) put(current, cause);
    },
  };
}

interface FlatOptions extends Omit<SaveOptions<object>, 'snapshotOf' | 'inspect'> {
  /** The first state is not saved, because an event follows at once. */
  skipsStart?: boolean;
  /** Hears an error that the machine does not handle. The stored snapshot stays as it was. */
  onError(error: unknown): void;
  inspect?(event: InspectionEvent): void;
}

/** Saves each transition at once. That suits a machine whose children are effects, with no state of their own. */
export function saveEachTransition(
  machine: AnyStateMachine,
  { skipsStart, onError, inspect, ...options }: FlatOptions,
) {
  let cause: AnyEventObject = { type: 'xstate.init' };
  let saved: unknown;
  const { actor, save } = savedActor(machine, {
    ...options,
    snapshotOf(): object | undefined {
      const current = actor.getSnapshot();
      if (current === saved) return undefined;
      saved = current;
      // Copy a finished snapshot, which is kept for good: XState builds a large context as a hash table, at eight times
      // the size.
      return current.status === 'done'
        ? JSON.parse(JSON.stringify(actor.getPersistedSnapshot()))
        : actor.getPersistedSnapshot();
    },
    inspect(inspection) {
      if (inspection.type === '@xstate.microstep' && inspection.actorRef.sessionId === inspection.rootId)
        cause = inspection.event;
      inspect?.(inspection);
    },
  });
  if (options.stored || skipsStart) saved = actor.getSnapshot();
  actor.subscribe({ next: () => save(cause), error: onError });
  return actor;
}
