import type { Actor, ActorRefLike, AnyActor, AnyStateMachine, InspectionEvent } from 'xstate';
import { savedActor, writtenAhead } from '../saved-actor.js';
import type { Store } from '../store.js';
import { begin, hasEffect, heldBack } from './held-effects.js';
import type { Live } from './live.js';
import { type Parts, recordOf } from './recording.js';
import { fillIn, outlineOf } from './restore.js';
import type { JsonObject, StoredSnapshot } from './stored.js';
import { type Timer, Timers } from './timers.js';
import { isInline, Tree } from './tree.js';

/** Records by serial. Null removes one. */
export type Changes = Map<number, JsonObject | null>;

interface Keeper {
  id: string;
  input: unknown;
  live: Live;
  stored: StoredSnapshot | undefined;
  store: Pick<Store, 'flushed' | 'beforeWrite'>;
  /** The first call has the records of the whole tree. */
  put(changes: Changes, cause: unknown): void;
  /** Called when the machine has finished or was stopped, and has nothing more to store. */
  onEnd(): void;
  inspect?(event: InspectionEvent): void;
}

const isActor = (actor: ActorRefLike): actor is AnyActor => 'logic' in actor;

/** A program's own machine. Just before each write, it stores those of its actors that have changed. */
export class DurableActor {
  readonly actor: Actor<AnyStateMachine>;
  readonly #parts: Parts;
  readonly #restoredTimers: Timer[] = [];
  readonly #put: (cause: { type: string } | undefined) => void;
  #failure: { error: unknown } | undefined;
  #isDue = false;
  /** The first event since the last save. */
  #cause: { type: string } | undefined;

  /** Throws, before any action has run, for a machine that cannot be made, restored or stored. */
  constructor(
    machine: AnyStateMachine,
    private readonly keeper: Keeper,
  ) {
    const { id, input, stored, live } = keeper;
    const [tree, timers] = [new Tree(), new Timers((source) => this.#note(source))];
    this.#parts = { tree, timers, live };
    ({ actor: this.actor, save: this.#put } = savedActor(machine, {
      id,
      input,
      stored: stored && outlineOf(stored, machine, live, id),
      inspect: this.#hear,
      snapshotOf: () => this.#changes(),
      put: keeper.put,
    }));
    this.actor.system.scheduler = timers;

    const root = tree.memberOf(this.actor);
    if (root && stored) this.#restoredTimers = fillIn(root, stored, this.#parts);
    else if (this.failure) throw this.failure.error;
    else for (const member of tree.changed) if (!isInline(member)) recordOf(member, this.#parts);
  }

  /** Throws, and leaves nothing running, if what the machine does at its start cannot be stored. */
  start(): void {
    this.#parts.timers.add(this.#restoredTimers);
    this.actor.start();
    try {
      this.#save();
    } catch (error) {
      this.#failure = { error };
      this.actor.stop();
      throw error;
    }
  }

  /** The error that keeps the machine's latest state from ever being stored. */
  get failure(): { error: unknown } | undefined {
    const { status, error } = this.actor.getSnapshot();
    return this.#failure ?? (status === 'error' ? { error } : undefined);
  }

  readonly #hear = (inspection: InspectionEvent) => {
    const { actorRef } = inspection;
    const { tree, timers } = this.#parts;
    if (inspection.type === '@xstate.actor' && isActor(actorRef)) {
      // Each actor announces itself before it uses its logic, however deep, inline or spawned it is.
      tree.add(actorRef);
      if (hasEffect(actorRef.logic)) actorRef.logic = heldBack(actorRef.logic, this.#whenWritten);
    } else if (inspection.type === '@xstate.event' && inspection.event !== begin) {
      const member = inspection.event.type === 'xstate.init' && tree.memberOf(actorRef);
      if (member) member.phase = 'started';
      this.#cause ??= { type: inspection.event.type };
      // An actor that has thrown announces no snapshot, but it tells its parent.
      if (inspection.sourceRef?.getSnapshot().status === 'error') this.#note(inspection.sourceRef);
    } else if (inspection.type === '@xstate.action' && inspection.action.type === 'xstate.stopChild') {
      // A child that has finished says nothing when it is stopped.
      const child = tree.memberOf(Object(inspection.action.params));
      if (child) tree.touch(child);
    } else if (inspection.type === '@xstate.snapshot') {
      const member = tree.memberOf(actorRef);
      if (member) tree.endStep(member);
      if (member && inspection.event.type === 'xstate.stop') member.phase = 'stopped';
      if (inspection.event !== begin || inspection.snapshot !== member?.seen) this.#note(actorRef);
    } else if (
      inspection.type === '@xstate.microstep' &&
      inspection.event.type === 'xstate.stop' &&
      actorRef === this.actor
    ) {
      // This is the last moment at which the machine has its children and its timers.
      this.save(true);
      timers.clear();
    }
    this.keeper.inspect?.(inspection);
  };

  #note(actor: object): void {
    const member = this.#parts.tree.memberOf(actor);
    if (member) this.#parts.tree.changed.add(member);
    if (this.#isDue || !member) return;
    this.#isDue = true;
    // By then every mailbox is empty, so no message is caught between a child and its parent.
    this.keeper.store.beforeWrite(() => {
      this.#isDue = false;
      this.save();
    });
    this.keeper.store.flushed().catch((error) => this.#fail(error));
  }

  readonly #whenWritten = async (go: () => void) => {
    await writtenAhead(this.keeper.store).catch((error) => this.#fail(error));
    if (!this.failure) go();
  };

  /** Makes every record before any is put, so that a refusal leaves the stored tree whole. */
  #changes(): Changes | undefined {
    const { tree } = this.#parts;
    if (tree.changed.size === 0) return undefined;
    const { owners, gone } = tree.takeChanges();
    const changes: Changes = new Map();
    for (const serial of gone) changes.set(serial, null);
    for (const member of owners) changes.set(tree.serialOf(member), recordOf(member, this.#parts));
    return changes;
  }

  #save(isLast = false): void {
    const { status } = this.actor.getSnapshot();
    const cause = this.#cause;
    this.#cause = undefined;
    if (this.failure) this.#parts.timers.clear();
    if (this.failure || status === 'stopped') return;
    this.#put(cause);
    if (isLast || status === 'done') this.keeper.onEnd();
  }

  /** Puts what has changed, without waiting for the next write. */
  save(isLast = false): void {
    try {
      this.#save(isLast);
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
    this.#parts.timers.clear();
  }
}
