import type { AnyMachineSnapshot } from 'xstate';
import { encode, marked, type Refer } from './codec.js';
import { DurableError, unstorable } from './error.js';
import type { Live } from './live.js';
import { sourceOf } from './logics.js';
import type { Json, JsonObject } from './stored.js';
import { aftersOf, type Timers } from './timers.js';
import { isInline, isInvoked, isKept, isListed, type Member, machineSnapshotOf, type Tree } from './tree.js';

/** What the records of one machine are made from, and restored to. */
export interface Parts {
  tree: Tree;
  timers: Timers;
  live: Live;
}

/** The stopped actors that stand, in a restored context, for those that were no longer stored. Each has its id. */
export const standIns = new WeakMap<object, string>();

const referFrom =
  (holder: Member, { tree, live }: Parts): Refer =>
  (value) => {
    const member = tree.memberOf(value);
    if (member) {
      if (member.parent === holder && member.isListed) return member.asChild;
      member.asActor ??= marked('actor', { serial: tree.serialOf(member), id: member.actor.id });
      return member.asActor;
    }
    const [name, id] = [live.nameOf(value), standIns.get(value)];
    if (name !== undefined) return marked('live', name);
    return id === undefined ? undefined : marked('actor', { id });
  };

function timersOf(member: Member, machine: AnyMachineSnapshot, parts: Parts): Json[] {
  const stored: JsonObject[] = [];
  for (const { id, target, event, at } of parts.timers.of(member.actor)) {
    const to = parts.tree.memberOf(target);
    if (to?.phase === 'stopped' || target.getSnapshot().status !== 'active') continue;
    if (!to)
      throw unstorable(`${member.name} has a delayed "${event.type}" for another machine`, 'Send it from an `after`.');
    const timer = { id, source: [], target: to === member ? [] : parts.tree.serialOf(to), event, at };
    stored.push(encode(timer, `${member.name}: timer`, referFrom(member, parts)));
  }
  for (const { type } of aftersOf(machine)) {
    if (!stored.some(({ id }) => id === type))
      stored.push({ id: type, source: [], target: [], event: { type }, at: null });
  }
  return stored;
}

/** The actors that a machine's states invoke, other than machines that run, which have their own records. */
function invokedBy(member: Member, machine: AnyMachineSnapshot, parts: Parts): JsonObject {
  const children: JsonObject = {};
  for (const { invoke } of machine._nodes) {
    for (const { id, src } of invoke) {
      const child = parts.tree.memberOf(machine.children[id]);
      if (!child && id in machine.children)
        throw unstorable(`${member.name} invokes "${src}" with no logic`, 'Give it some in setup({ actors }).');
      if (child && isKept(child)) {
        if (isInline(child)) children[id] = childRecord(child, machine, parts, { serial: parts.tree.serialOf(child) });
      } else if (machine.status === 'active') children[id] = { src: String(src), snapshot: { status: 'stopped' } };
    }
  }
  return children;
}

/** The parent has been told of this value, which is kept only for reading. It is no reason to fail. */
function encodeTold(snapshot: object, key: string, name: string, refer: Refer): JsonObject {
  try {
    return encode(snapshot, name, refer);
  } catch (error) {
    if (!(error instanceof DurableError)) throw error;
    return encode({ ...snapshot, [key]: undefined }, name, refer);
  }
}

/** XState's own `getPersistedSnapshot` would go through all of a machine's children, and through its live values. */
function snapshotOf(member: Member, parts: Parts): JsonObject {
  const { actor, name } = member;
  const machine = machineSnapshotOf(actor);
  const own = machine
    ? {
        status: machine.status,
        value: machine.value,
        context: machine.context,
        output: machine.output,
        error: machine.error,
      }
    : actor.getPersistedSnapshot();
  const told = own.status === 'error' ? 'error' : own.status === 'done' && isInvoked(member) ? 'output' : undefined;
  const refer = referFrom(member, parts);
  const snapshot = told ? encodeTold(own, told, name, refer) : encode(own, name, refer);
  if (!machine) return snapshot;

  snapshot.children = invokedBy(member, machine, parts);
  const history = Object.entries<Array<{ id: string }>>(machine.historyValue);
  if (history.length > 0)
    snapshot.historyValue = Object.fromEntries(history.map(([key, nodes]) => [key, nodes.map(({ id }) => ({ id }))]));
  const timers = machine.status === 'active' ? timersOf(member, machine, parts) : [];
  if (timers.length > 0) snapshot.timers = timers;
  return snapshot;
}

function childRecord(member: Member, parent: AnyMachineSnapshot, parts: Parts, record: JsonObject): JsonObject {
  const { actor } = member;
  record.src = sourceOf(actor, parent.machine, parts.live, member.name);
  if (actor.systemId) record.systemId = actor.systemId;
  if ('syncSnapshot' in actor.options && actor.options.syncSnapshot) record.syncSnapshot = true;
  record.snapshot = snapshotOf(member, parts);
  return record;
}

/** The record of one actor. Throws for anything that would be restored wrongly, or not at all. */
export function recordOf(member: Member, parts: Parts): JsonObject {
  const { actor, parent } = member;
  if (!parent) return snapshotOf(member, parts);
  const siblings = machineSnapshotOf(parent.actor);
  if (!siblings) throw unstorable(`${member.name} is the child of an actor that is no machine`, 'Spawn it from one.');
  const record: JsonObject = { parent: parts.tree.serialOf(parent), key: actor.id };
  if (!isListed(member)) Object.assign(record, { key: `${actor.id}#${parts.tree.serialOf(member)}`, id: actor.id });
  if (!isInvoked(member)) record.isSpawned = true;
  return childRecord(member, siblings, parts, record);
}
