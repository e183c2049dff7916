import { type Actor, type AnyEventObject, type AnyStateMachine, type InspectionEvent, transition } from 'xstate';
import { z } from 'zod';
import { idOf, type MachineKind, pathOf, type StateValue } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import { saveEachTransition } from '../../persistence/saved-actor.js';
import { fits } from '../../persistence/snapshot-fit.js';
import type { Store } from '../../persistence/store.js';

export interface State<Context> {
  kind: MachineKind;
  path: string;
  context: Context;
  isDone: boolean;
}

export interface Host {
  store: Store;
  /** Returns the machine with its effects filled in. */
  provide(machine: AnyStateMachine): AnyStateMachine;
  onEmitted(event: AnyEventObject): void;
  onError(error: unknown): void;
  inspect?(event: InspectionEvent): void;
}

const stateValue: z.ZodType<StateValue> = z.lazy(() => z.union([z.string(), z.record(z.string(), stateValue)]));

const envelope = z.looseObject({
  status: z.enum(['active', 'done']),
  value: stateValue,
  context: z.unknown(),
  children: z.record(z.string(), z.looseObject({ src: z.string() })),
});

/** A person's event is recorded whole. Of any other only the type is, since the snapshot has what matters. */
const describe = (event: AnyEventObject = { type: '' }) =>
  event.type.startsWith('xstate.') || !('by' in event || 'halt' in event) ? { type: event.type } : event;

/** All machines of one kind. Each is a root actor, which exists in memory only while it has something to do. */
export class MachineSet<Context, Event extends AnyEventObject> {
  /** The latest state of each, which may not be on disk yet. */
  readonly states = new Map<string, State<Context>>();
  readonly #dormant = new Map<string, object>();
  readonly #awake = new Map<string, Actor<AnyStateMachine>>();
  readonly #listeners = new Set<(name: string, state: State<Context> | undefined) => void>();
  readonly #watchers = new Map<string, Set<() => void>>();
  #provided: AnyStateMachine | undefined;

  constructor(
    readonly kind: MachineKind,
    private readonly machine: AnyStateMachine,
    private readonly schema: z.ZodType<Context>,
    private readonly host: Host,
  ) {}

  contextOf(name: string): Context | undefined {
    return this.states.get(name)?.context;
  }

  /** Takes in a stored snapshot. Returns false if the machine could not go on from it. */
  load(name: string, data: unknown): boolean {
    const snapshot = envelope.safeParse(data).data;
    const context = snapshot && this.schema.safeParse(snapshot.context).data;
    if (!snapshot || !context || !fits(this.machine, snapshot)) return false;
    if (snapshot.status !== 'done') this.#dormant.set(name, { ...snapshot, context });
    this.#set(name, { ...snapshot, context });
    return true;
  }

  /** Stores a new snapshot in place of one that was lost. A machine whose state is unknown can take no event. */
  replaceLost(name: string, value: string, context: Context): void {
    const snapshot = { status: 'active', value, context, children: {} };
    this.host.store.put(idOf(this.kind, name), snapshot, { type: 'recovery' });
    this.load(name, snapshot);
  }

  /** Deletes a machine that has no effect under way. */
  delete(name: string, cause = 'recovery'): void {
    this.host.store.put(idOf(this.kind, name), null, { type: cause });
    this.#awake.get(name)?.stop();
    this.#awake.delete(name);
    this.#dormant.delete(name);
    this.#set(name, undefined);
  }

  /** Drops a finished machine from memory, and tells no subscriber. Returns false if it has not finished. */
  evict(name: string): boolean {
    return this.states.get(name)?.isDone === true && this.states.delete(name);
  }

  subscribe(listener: (name: string, state: State<Context> | undefined) => void): void {
    this.#listeners.add(listener);
  }

  #set(name: string, snapshot: { status: string; value: StateValue; context: Context } | undefined): void {
    const state = snapshot && {
      kind: this.kind,
      path: pathOf(snapshot.value),
      context: snapshot.context,
      isDone: snapshot.status === 'done',
    };
    if (state) this.states.set(name, state);
    else this.states.delete(name);
    for (const listener of this.#listeners) listener(name, state);
    for (const watcher of [...(this.#watchers.get(name) ?? [])]) watcher();
  }

  #create(name: string, input: unknown): Actor<AnyStateMachine> {
    const { store, onError, onEmitted, inspect } = this.host;
    const id = idOf(this.kind, name);
    this.#provided ??= this.host.provide(this.machine);
    const actor = saveEachTransition(this.#provided, {
      id,
      input,
      stored: this.#dormant.get(name),
      skipsStart: this.states.has(name),
      onError,
      inspect,
      put: (snapshot, cause) => {
        store.put(id, snapshot, describe(cause));
        if (actor.getSnapshot().status === 'done') this.#awake.delete(name);
        this.#set(name, Object(snapshot));
      },
    });
    actor.on('*', onEmitted);
    return actor;
  }

  #start(name: string, actor: Actor<AnyStateMachine>): void {
    this.#dormant.delete(name);
    this.#awake.set(name, actor);
    actor.start();
  }

  isAwake(name: string): boolean {
    return this.#awake.has(name);
  }

  /** Names of the machines that have not finished. */
  unfinished(): string[] {
    return [...this.#dormant.keys(), ...this.#awake.keys()];
  }

  /** Starts the machine from `input`, or from its snapshot, which runs its effect again. */
  wake(name: string, input?: unknown): void {
    if (!this.#awake.has(name) && !this.states.get(name)?.isDone) this.#start(name, this.#create(name, input));
  }

  /** Wakes the machine, and returns its context once it has finished. */
  async complete(name: string, input?: unknown): Promise<Context> {
    this.wake(name, input);
    return (await this.until(name, ({ isDone }) => isDone)).context;
  }

  /**
   * Returns false, and starts nothing, if the machine takes no such event in its present state. A machine that does not
   * exist, or has finished, starts anew from `input` if that is given.
   */
  send(name: string, event: Event, input?: unknown): boolean {
    if ((this.states.get(name)?.isDone ?? true) && input === undefined) return false;
    const awake = this.#awake.get(name);
    const actor = awake ?? this.#create(name, input);
    if (!actor.getSnapshot().can(event)) return false;
    if (!awake) this.#start(name, actor);
    actor.send(event);
    return true;
  }

  /**
   * Like `send`, but a machine that is waiting for a job is not woken for it. An engine that only serves a command would
   * stop that job.
   */
  sendQuietly(name: string, event: Event): boolean {
    if (!this.#dormant.has(name) || !is(this.states.get(name), 'runsJob')) return this.send(name, event);
    const actor = this.#create(name, undefined);
    if (!actor.getSnapshot().can(event)) return false;
    const [next] = transition(actor.logic, actor.getSnapshot(), event);
    const snapshot = actor.logic.getPersistedSnapshot(next);
    this.host.store.put(idOf(this.kind, name), snapshot, describe(event));
    return this.load(name, snapshot);
  }

  /** Resolves with the first state, the present one included, for which `isReached` holds. */
  until(name: string, isReached: (state: State<Context>) => boolean): Promise<State<Context>> {
    return new Promise((resolve) => {
      const watchers = this.#watchers.get(name) ?? new Set();
      const look = () => {
        const state = this.states.get(name);
        if (!state || !isReached(state)) return;
        watchers.delete(look);
        if (watchers.size === 0) this.#watchers.delete(name);
        resolve(state);
      };
      this.#watchers.set(name, watchers.add(look));
      look();
    });
  }

  /** Sends the event as soon as the machine takes it, unless the machine gets there by itself first. */
  async insist(
    name: string,
    event: Event,
    isReached = (state: State<Context>) => state.isDone,
  ): Promise<State<Context> | undefined> {
    for (let state = this.states.get(name); state; state = this.states.get(name)) {
      if (isReached(state)) return state;
      if (this.send(name, event)) return this.until(name, isReached);
      this.wake(name);
      const before = state;
      await this.until(name, (next) => next !== before);
    }
    return undefined;
  }
}
