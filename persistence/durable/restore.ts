import { type AnyActorLogic, type AnyActorRef, createActor, fromCallback } from 'xstate';
import { fits } from '../snapshot-fit.js';
import { decode, markOf, type Referents } from './codec.js';
import { DurableError } from './error.js';
import type { Live } from './live.js';
import { isMachine, logicNamed } from './logics.js';
import { type Parts, standIns } from './recording.js';
import type { StoredSnapshot, StoredTimer } from './stored.js';
import { aftersOf, type Timer } from './timers.js';
import { type Member, machineSnapshotOf } from './tree.js';

// A context may refer to any actor of the tree. So XState first makes the actors from an outline with no contexts, and
// `fillIn` then gives them their values, before any of them starts.

type FindActor = (reference: { id: string; serial?: number }, isChild: boolean) => unknown;

function referentsOf(live: Live, name: string, findActor: FindActor): Referents {
  const referents: Referents = {
    classNamed: live.classNamed,
    resolve(reference) {
      const type = markOf(reference);
      if (type === 'live') return live.named(String(reference.json), name);
      if (type === 'entries') return Object.fromEntries(Object(decode(reference.json, referents)));
      return findActor(Object(reference.json ?? reference), type === 'child');
    },
  };
  return referents;
}

const childrenIn = ({ children = {} }: StoredSnapshot) =>
  Object.entries(children).filter(([, { snapshot }]) => snapshot.status !== 'stopped');

export function outlineOf(stored: StoredSnapshot, logic: AnyActorLogic | undefined, live: Live, name: string): object {
  if (!isMachine(logic))
    return Object(
      decode(
        stored,
        referentsOf(live, name, () => undefined),
      ),
    );
  const children = childrenIn(stored).map(([key, { src, snapshot, systemId, syncSnapshot }]) => {
    const found = logicNamed(src, logic, live, `${name}/${key}`);
    const outline = outlineOf(snapshot, found, live, `${name}/${key}`);
    return [key, { src: src.startsWith('ashore.') ? found : src, snapshot: outline, systemId, syncSnapshot }];
  });
  return { ...stored, context: {}, children: Object.fromEntries(children) };
}

function misfit(name: string, { value }: StoredSnapshot): DurableError {
  const what = value === undefined ? name : `${name}, in state ${JSON.stringify(value)}`;
  const remedy = 'Its states or its actors have changed. Add a migration, or put them back.';
  return new DurableError('misfit', `The machine cannot go on from what is stored of ${what}. ${remedy}`);
}

interface Restored {
  member: Member;
  stored: StoredSnapshot;
  /** It is active, and so is every actor above it. */
  isRunning: boolean;
}

/** Pairs each actor with what is stored of it, and throws for the first that could not go on from that. */
function pair(root: Member, snapshot: StoredSnapshot, { tree }: Parts) {
  const all: Restored[] = [{ member: root, stored: snapshot, isRunning: snapshot.status === 'active' }];
  const bySerial = new Map([[0, root.actor]]);
  for (const { member, stored, isRunning } of all) {
    const machine = machineSnapshotOf(member.actor);
    if (member.actor.getSnapshot().status !== stored.status || Boolean(machine) !== (stored.value !== undefined))
      throw misfit(member.name, stored);
    if (!machine) continue;
    const invoked = Object.fromEntries(Object.entries(stored.children ?? {}).filter(([, { isSpawned }]) => !isSpawned));
    if (isRunning && !fits(machine.machine, { value: stored.value, children: invoked }))
      throw misfit(member.name, stored);

    for (const [key, { id, serial, snapshot }] of childrenIn(stored)) {
      const child = tree.memberOf(machine.children[key]);
      if (!child && isRunning) throw misfit(`${member.name}/${key}`, snapshot);
      if (!child) continue;
      if (id !== undefined) child.actor.id = id;
      // A migration may have copied a child.
      if (serial !== undefined && !bySerial.has(serial)) {
        bySerial.set(serial, child.actor);
        tree.restoreSerial(child, serial);
      }
      all.push({ member: child, stored: snapshot, isRunning: isRunning && snapshot.status === 'active' });
    }
  }
  return { all, bySerial };
}

/** Events sent to it are dropped, and its holder may stop it again, as with the actor that it stands for. */
function standIn(id: string, holder: AnyActorRef): AnyActorRef {
  const actor = createActor(fromCallback(() => {}));
  actor.start();
  actor.stop();
  standIns.set(actor, id);
  return Object.assign(actor, { id, _parent: holder });
}

const below = (actor: AnyActorRef, path: string[]) =>
  path.reduce<AnyActorRef | undefined>((above, id) => above && machineSnapshotOf(above)?.children[id], actor);

/** Each timer keeps its deadline. An `after` that the chart has gained counts from now. */
function timersFor(running: AnyActorRef[], stored: Array<Omit<Timer, 'at'> & Pick<StoredTimer, 'at'>>): Timer[] {
  const unknown = new Map(
    running.map((actor) => {
      const machine = machineSnapshotOf(actor);
      return [actor, new Map(machine && aftersOf(machine).map(({ type, delay }) => [type, delay]))];
    }),
  );
  const timers: Timer[] = [];
  for (const { at, ...timer } of stored) {
    const afters = unknown.get(timer.source);
    const isWanted = timer.id?.startsWith('xstate.after.') ? afters?.delete(timer.id) : afters;
    if (isWanted && at !== null) timers.push({ ...timer, at });
  }
  for (const [self, afters] of unknown) {
    const { machine, context } = self.getSnapshot();
    for (const [type, delay] of afters) {
      const named = typeof delay === 'string' ? machine.implementations.delays[delay] : delay;
      const ms = typeof named === 'function' ? named({ context, event: { type }, self, system: self.system }) : named;
      const at = Math.min(Date.now() + (ms ?? 0), Number.MAX_SAFE_INTEGER);
      timers.push({ id: type, source: self, target: self, event: { type }, at });
    }
  }
  return timers;
}

/** Gives the actors that XState made from the outline their values, and returns their timers. */
export function fillIn(root: Member, snapshot: StoredSnapshot, parts: Parts): Timer[] {
  const { all, bySerial } = pair(root, snapshot, parts);
  const timers: Parameters<typeof timersFor>[1] = [];
  for (const { member, stored } of all) {
    const { actor } = member;
    let holdsActors = false;
    const referents = referentsOf(parts.live, member.name, ({ id, serial = -1 }, isChild) => {
      holdsActors = true;
      return (isChild ? below(actor, [id]) : bySerial.get(serial)) ?? standIn(id, actor);
    });
    if (!machineSnapshotOf(actor)) {
      const values = decode(stored, referents);
      if (holdsActors) Object.assign(actor.getSnapshot(), values);
      continue;
    }
    const { context = {}, output, error } = Object(stored);
    Object.assign(actor.getSnapshot(), decode({ context, output, error }, referents));
    for (const { id, event, at, ...ends } of stored.timers ?? []) {
      const source = below(actor, ends.source);
      const target = typeof ends.target === 'number' ? bySerial.get(ends.target) : below(actor, ends.target);
      if (source && target) timers.push({ id, source, target, event: Object(decode(event, referents)), at });
    }
  }
  return timersFor(
    all.flatMap(({ member, isRunning }) => (isRunning ? member.actor : [])),
    timers,
  );
}
