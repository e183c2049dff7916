import type { Actor, AnyEventObject, AnyStateMachine, InspectionEvent } from 'xstate';
import { z } from 'zod';
import { idOf, type MachineKind, pathOf, type StateValue } from '../../machines/keys.js';
import { keep } from '../../persistence/saved-actor.js';
import { fits } from '../../persistence/snapshot-fit.js';
import type { Store } from '../../persistence/store.js';

export interface State<Context> {
  path: string;
  context: Context;
  isDone: boolean;
}

export interface Host {
  store: Store;
  /** The machine with its actors. */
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

/** Of an effect's result only the name is recorded, since the snapshot has what matters of it. */
const describe = (event: AnyEventObject) =>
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

  /** Takes in a stored snapshot. It is false if the machine could not go on from it. */
  load(name: string, data: unknown): boolean {
    const snapshot = envelope.safeParse(data).data;
    const context = snapshot && this.schema.safeParse(snapshot.context).data;
    if (!snapshot || !context || !fits(this.machine, snapshot)) return false;
    const isDone = snapshot.status === 'done';
    if (!isDone) this.#dormant.set(name, { ...snapshot, context });
    this.#set(name, { path: pathOf(snapshot.value), context, isDone });
    return true;
  }

  /** Replaces a machine that is not awake, or with null forgets it. Only recovery may go round the chart like this. */
  overwrite(name: string, state: { value: string; context: Context; isDone?: boolean } | null, cause: object): void {
    const snapshot = state && {
      status: state.isDone ? 'done' : 'active',
      value: state.value,
      context: state.context,
      children: {},
    };
    this.host.store.put(idOf(this.kind, name), snapshot, cause);
    this.#dormant.delete(name);
    if (snapshot) this.load(name, snapshot);
    else this.#set(name, undefined);
  }

  /** Forgets a machine if it has finished. Nobody is told, since nothing has happened to it. */
  evict(name: string): boolean {
    return this.states.get(name)?.isDone === true && this.states.delete(name);
  }

  subscribe(listener: (name: string, state: State<Context> | undefined) => void): void {
    this.#listeners.add(listener);
  }

  #set(name: string, state: State<Context> | undefined): void {
    if (state) this.states.set(name, state);
    else this.states.delete(name);
    for (const listener of this.#listeners) listener(name, state);
    for (const watcher of [...(this.#watchers.get(name) ?? [])]) watcher();
  }

  #create(name: string, input: unknown): Actor<AnyStateMachine> {
    const { store, onError, onEmitted, inspect } = this.host;
    this.#provided ??= this.host.provide(this.machine);
    const actor = keep(store, this.#provided, {
      id: idOf(this.kind, name),
      input,
      snapshot: this.#dormant.get(name),
      describe,
      onError,
      inspect,
      onSnapshot: ({ value, status }, persisted) => {
        const { context } = Object(persisted);
        if (status === 'done') this.#awake.delete(name);
        this.#set(name, { path: pathOf(value), context, isDone: status === 'done' });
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

  /** It is false, and nothing is started, if the machine takes no such event in its present state. */
  send(name: string, event: Event, input?: unknown): boolean {
    if (this.states.get(name)?.isDone || (!this.states.has(name) && input === undefined)) return false;
    const awake = this.#awake.get(name);
    const actor = awake ?? this.#create(name, input);
    if (!actor.getSnapshot().can(event)) return false;
    if (!awake) this.#start(name, actor);
    actor.send(event);
    return true;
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
    isReached: (state: State<Context>) => boolean,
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
