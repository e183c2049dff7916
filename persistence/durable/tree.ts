import { randomUUID } from 'node:crypto';
import { type AnyActor, type AnyActorRef, type AnyMachineSnapshot, isMachineSnapshot } from 'xstate';
import type { Json } from './stored.js';

/** What is known of one running actor, beside what XState knows. */
export interface Member {
  readonly actor: AnyActor;
  /** The ids on the way down to it, for messages. */
  readonly name: string;
  readonly parent: Member | undefined;
  readonly children: Set<Member>;
  /** How its parent's context refers to it. */
  readonly asChild: Json;
  /** How any other value refers to it. It is made once, so that two records that hold it compare at a glance. */
  asActor?: Json;
  /** The children that its present step may have listed or unlisted. They cannot be judged until that step ends. */
  readonly touched: Member[];
  serial?: number;
  /** A snapshot's status cannot say this: a reducer's is still `active` once it has stopped. */
  phase: 'made' | 'started' | 'stopped';
  /** It is no longer stored. */
  isGone: boolean;
  /** At the last save: whether its parent's `children` had it, and its snapshot. */
  isListed: boolean;
  seen?: unknown;
}

export function machineSnapshotOf(actor: AnyActorRef): AnyMachineSnapshot | undefined {
  const snapshot: unknown = actor.getSnapshot();
  return isMachineSnapshot(snapshot) ? snapshot : undefined;
}

/** False once a later child has the same id, and for `spawnChild` with no id, which XState lists as "undefined". */
export const isListed = ({ actor, parent }: Member) => parent?.actor.getSnapshot().children?.[actor.id] === actor;

export const isInvoked = (member: Member) =>
  isListed(member) &&
  member.parent !== undefined &&
  machineSnapshotOf(member.parent.actor)?._nodes.some(({ invoke }) => invoke.some(({ id }) => id === member.actor.id));

/** An invoked promise or callback comes and goes with its state, so it is part of its parent's record. */
export const isInline = (member: Member) => !machineSnapshotOf(member.actor) && isInvoked(member);

/** A child that has finished stays for as long as its parent lists it, since its output can still be read. */
export function isKept(member: Member): boolean {
  if (!member.parent) return true;
  if (isListed(member)) return member.phase !== 'stopped';
  return member.phase === 'started' && member.actor.getSnapshot().status === 'active';
}

/** The actors of one machine, and which of them have changed. */
export class Tree {
  readonly #members = new WeakMap<object, Member>();
  readonly changed = new Set<Member>();
  #lastSerial = 0;

  memberOf(actor: object | undefined): Member | undefined {
    return actor && this.#members.get(actor);
  }

  /** Called while the actor is being made, so it has no snapshot yet. */
  add(actor: AnyActor): void {
    const parent = this.memberOf(actor._parent);
    // XState names an actor that has no id by a counter, which starts again in the next process.
    if (parent && actor.options.id === undefined) actor.id = randomUUID();
    const member: Member = {
      actor,
      name: parent ? `${parent.name}/${actor.id}` : actor.id,
      parent,
      children: new Set(),
      asChild: actor.toJSON(),
      touched: [],
      serial: parent ? undefined : 0,
      phase: 'made',
      isGone: parent?.isGone ?? false,
      isListed: true,
      seen: undefined,
    };
    parent?.children.add(member);
    this.#members.set(actor, member);
    if (parent?.phase === 'started') this.touch(member);
    else this.changed.add(member);
  }

  /** A child is being spawned or stopped. Either also unlists any other child that has its id. */
  touch(child: Member): void {
    const { parent, actor } = child;
    const other = parent && this.memberOf(machineSnapshotOf(parent.actor)?.children[actor.id]);
    parent?.touched.push(child, other ?? child);
  }

  endStep(member: Member): void {
    for (const child of member.touched.splice(0)) this.changed.add(child);
  }

  /** Gives a restored actor the serial that it had, if that keeps it above its parent's. */
  restoreSerial(member: Member, serial: number): void {
    this.#lastSerial = Math.max(this.#lastSerial, serial);
    if (serial > (member.parent?.serial ?? Number.POSITIVE_INFINITY)) member.serial = serial;
  }

  serialOf(member: Member): number {
    if (member.serial === undefined && member.parent) this.serialOf(member.parent);
    member.serial ??= ++this.#lastSerial;
    return member.serial;
  }

  /** The actors whose records are out of date, and the serials of those that have gone. */
  takeChanges(): { owners: Set<Member>; gone: number[] } {
    const gone: number[] = [];
    const drop = (member: Member) => {
      [member.isGone, member.isListed] = [true, false];
      member.parent?.children.delete(member);
      if (member.serial !== undefined) gone.push(member.serial);
      member.children.forEach(drop);
    };
    for (const member of this.changed) {
      if (member.isGone) continue;
      const snapshot = member.actor.getSnapshot();
      member.seen = snapshot;
      member.isListed = isListed(member);
      if (!isKept(member)) drop(member);
      else if (snapshot.status !== 'active') for (const child of member.children) this.changed.add(child);
    }
    const owners = new Set<Member>();
    for (const member of this.changed) {
      if (!member.isGone) owners.add(member.parent && isInline(member) ? member.parent : member);
    }
    this.changed.clear();
    return { owners, gone };
  }
}
