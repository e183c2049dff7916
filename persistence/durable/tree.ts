import { type AnyActorRef, type AnyMachineSnapshot, isMachineSnapshot, type StateValue } from 'xstate';
import { fits } from '../snapshot-fit.js';
import { type Json, plainCopy, unstorable } from './plain-json.js';

/** XState's persisted snapshot of an actor and all below it. Only a machine has `value` and `children`. */
export interface StoredSnapshot {
  status: string;
  value?: StateValue;
  context?: Json;
  output?: Json;
  children?: Record<string, StoredChild>;
  /** Those of the whole tree, at its root. */
  timers?: StoredTimer[];
}

export interface StoredChild {
  src: string;
  snapshot: StoredSnapshot;
  /** No state invokes this child. */
  isSpawned?: boolean;
  systemId?: string;
  syncSnapshot?: boolean;
}

/** An `after`, or any other delayed event. */
export interface StoredTimer {
  id: string;
  /** Actors, each as the ids on the way down from the root. */
  source: string[];
  target: string[];
  event: { type: string };
  /** The deadline, or null for an `after` that has fired while its state was not left. */
  at: number | null;
}

export function machineSnapshotOf(actor: AnyActorRef): AnyMachineSnapshot | undefined {
  const snapshot: unknown = actor.getSnapshot();
  return isMachineSnapshot(snapshot) ? snapshot : undefined;
}

const childrenOf = (actor: AnyActorRef): Record<string, AnyActorRef | undefined> =>
  machineSnapshotOf(actor)?.children ?? {};

/** Each actor of the tree that is running, with its way down from the root. */
export function pathsFrom(actor: AnyActorRef, path: string[] = [], paths = new Map<AnyActorRef, string[]>()) {
  if (actor.getSnapshot().status !== 'active') return paths;
  paths.set(actor, path);
  for (const [id, child] of Object.entries(childrenOf(actor))) if (child) pathsFrom(child, [...path, id], paths);
  return paths;
}

/** XState names an actor that has no id by a counter, which starts again in the next process. */
const isNameless = (id: string) => id === 'undefined' || /^x:\d+$/.test(id);

/** Throws for anything that XState would restore wrongly, or not at all. */
export function storable(actor: AnyActorRef, name: string, live: Map<unknown, string>): StoredSnapshot {
  requireNames(actor, name);
  return copyOf(actor, name, live);
}

function requireNames(actor: AnyActorRef, name: string): void {
  for (const [id, child] of Object.entries(childrenOf(actor))) {
    if (typeof child?.src !== 'string')
      throw unstorable(`${name} has a child whose logic has no name`, 'Give it one in setup({ actors }).');
    if (isNameless(id)) throw unstorable(`${name} spawned "${child.src}" with no id`, 'Give it one.');
    requireNames(child, `${name}/${id}`);
  }
}

/** Runs at every step, so it avoids spreads, which V8 is slow at. */
function copyOf(actor: AnyActorRef, name: string, live: Map<unknown, string>): StoredSnapshot {
  const machine = machineSnapshotOf(actor);
  const children: Record<string, StoredChild> = {};
  for (const [id, child] of Object.entries(childrenOf(actor))) {
    if (!child) continue;
    const { src, systemId, _syncSnapshot: syncSnapshot } = Object(child);
    const stored: StoredChild = { src, snapshot: copyOf(child, `${name}/${id}`, live) };
    if (!machine?._nodes.some((node) => node.invoke.some((each) => each.id === id))) stored.isSpawned = true;
    if (systemId) stored.systemId = systemId;
    if (syncSnapshot) stored.syncSnapshot = syncSnapshot;
    children[id] = stored;
  }

  // XState would search the context for actors, and never come out of a live value that is circular.
  const persisted = Object(
    machine?.machine.getPersistedSnapshot({ ...machine, context: {}, children: {} }) ?? actor.getPersistedSnapshot(),
  );
  if (machine) persisted.context = machine.context;
  const own: Record<string, unknown> = {};
  for (const key in persisted) if (key !== 'children') own[key] = persisted[key];
  // The parent has dealt with the error, which is kept only for reading.
  own.error &&= String(own.error);
  const copy = plainCopy(own, name, live, children);
  if (machine) copy.children = children;
  return Object(copy);
}

/** The first actor of a restored tree that could not go on from what was stored. */
export function misfitIn(actor: AnyActorRef | undefined, stored: StoredSnapshot, name: string): string | undefined {
  const machine = actor && machineSnapshotOf(actor);
  const state = stored.value === undefined ? name : `${name}, in state ${JSON.stringify(stored.value)}`;
  if (actor?.getSnapshot().status !== stored.status || Boolean(machine) !== (stored.value !== undefined)) return state;
  if (!machine || stored.status !== 'active') return undefined;

  const children = Object.entries(stored.children ?? {});
  const invoked = Object.fromEntries(children.filter(([, { isSpawned }]) => !isSpawned));
  if (!fits(machine.machine, { value: stored.value, children: invoked })) return state;
  return children.map(([id, child]) => misfitIn(childrenOf(actor)[id], child.snapshot, `${name}/${id}`)).find(Boolean);
}
