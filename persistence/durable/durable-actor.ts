import { isDeepStrictEqual } from 'node:util';
import type { Actor, AnyStateMachine, InspectionEvent } from 'xstate';
import { savedActor, writtenAhead } from '../saved-actor.js';
import { DurableError } from './error.js';
import { begin, hasEffect, heldBack } from './held-effects.js';
import { type LiveValues, namesOf, withLive } from './live.js';
import { deadlineClock, rearm, timersOf } from './timers.js';
import { misfitIn, type StoredSnapshot, storable } from './tree.js';

interface Keeper {
  id: string;
  input: unknown;
  live: LiveValues;
  stored: StoredSnapshot | undefined;
  put(snapshot: StoredSnapshot, cause: unknown): void;
  flushed(): Promise<void>;
  /** Called when the machine has finished or was stopped, and has nothing more to store. */
  onEnd(): void;
  inspect?(event: InspectionEvent): void;
}

/** A program's own machine, stored as one record together with its children and its timers. */
export class DurableActor {
  readonly actor: Actor<AnyStateMachine>;
  readonly #put: (cause: { type: string } | undefined) => void;
  readonly #names: Map<unknown, string>;
  readonly #timers: StoredSnapshot['timers'];
  #failure: { error: unknown } | undefined;
  #last: StoredSnapshot | undefined;
  /** The first event since the last save. */
  #cause: { type: string } | undefined;

  constructor(
    machine: AnyStateMachine,
    private readonly keeper: Keeper,
  ) {
    const { id, input, stored, live } = keeper;
    this.#names = namesOf(live);
    const restored = stored && withLive(stored, live, id);
    this.#timers = restored?.timers;
    this.#last = stored;
    ({ actor: this.actor, save: this.#put } = savedActor(machine, {
      id,
      input,
      stored: restored,
      clock: deadlineClock,
      inspect: this.#hear,
      snapshotOf: () => this.#changedSnapshot(),
      put: (snapshot, cause) => {
        keeper.put(snapshot, cause);
        keeper.flushed().catch((error) => this.#fail(error));
      },
    }));
    const misfit = stored && misfitIn(this.actor, stored, id);
    if (misfit) {
      const remedy = 'Its states or its actors have changed. Add a migration, or put them back.';
      throw new DurableError('misfit', `The machine cannot go on from what is stored of ${misfit}. ${remedy}`);
    }
  }

  start(): void {
    this.actor.start();
    if (this.keeper.stored) rearm(this.actor, this.#timers ?? []);
  }

  /** The error that keeps the machine's latest state from ever being stored. */
  get failure(): { error: unknown } | undefined {
    const { status, error } = this.actor.getSnapshot();
    return this.#failure ?? (status === 'error' ? { error } : undefined);
  }

  readonly #hear = (inspection: InspectionEvent) => {
    const { actorRef } = inspection;
    if (inspection.type === '@xstate.actor' && 'logic' in actorRef) {
      // Each actor announces itself before it uses its logic, however deep, inline or spawned it is.
      if (hasEffect(actorRef.logic)) actorRef.logic = heldBack(actorRef.logic, this.#whenWritten);
    } else if (inspection.type === '@xstate.event' && inspection.event !== begin && !this.#cause) {
      this.#cause = { type: inspection.event.type };
      // By the next microtask every mailbox is empty, so no message is caught between a child and its parent.
      queueMicrotask(() => this.#save());
    } else if (inspection.type === '@xstate.microstep' && inspection.event.type === 'xstate.stop') {
      // This is the last moment at which the machine has its children and its timers.
      if (actorRef === this.actor) this.#save(true);
    }
    this.keeper.inspect?.(inspection);
  };

  readonly #whenWritten = async (go: () => void) => {
    await writtenAhead(this.keeper).catch((error) => this.#fail(error));
    if (!this.failure) go();
  };

  #changedSnapshot(): StoredSnapshot | undefined {
    const snapshot = {
      ...storable(this.actor, this.keeper.id, this.#names),
      timers: timersOf(this.actor, this.keeper.id, this.#names),
    };
    if (isDeepStrictEqual(snapshot.value, this.#last?.value) && isDeepStrictEqual(snapshot, this.#last))
      return undefined;
    this.#last = snapshot;
    return snapshot;
  }

  #save(isLast = false): void {
    const { actor, keeper } = this;
    const { status } = actor.getSnapshot();
    const cause = this.#cause;
    this.#cause = undefined;
    if (this.failure || status === 'stopped') return;
    try {
      this.#put(cause);
      if (isLast || status === 'done') keeper.onEnd();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Ends the machine, which must not go on from a state that is not stored. */
  #fail(error: unknown): void {
    if (this.failure) return;
    this.#failure = { error };
    const isActive = () => this.actor.getSnapshot().status === 'active';
    // An error event that no state takes ends the machine and its children, and reaches its observers.
    if (isActive()) this.actor.send({ type: 'xstate.error.actor.durable', error });
    if (isActive()) this.actor.stop();
  }
}
