import type { ActorOptions, AnyActorLogic, AnyActorRef } from 'xstate';
import { plainCopy, unstorable } from './plain-json.js';
import { machineSnapshotOf, pathsFrom, type StoredTimer } from './tree.js';

/** Waits in stretches, because Node fires a timer of more than 24 days at once, and no timer counts a laptop's sleep. */
export const deadlineClock: ActorOptions<AnyActorLogic>['clock'] = {
  setTimeout(fire, delay) {
    const deadline = Date.now() + delay;
    const handle: { timer?: NodeJS.Timeout } = {};
    const wait = () => {
      const left = Math.max(0, Math.min(deadline - Date.now(), 30_000));
      handle.timer = setTimeout(() => (Date.now() < deadline ? wait() : fire()), left);
    };
    wait();
    return handle;
  },
  clearTimeout: ({ timer }) => clearTimeout(timer),
};

/** The `after` transitions of an actor's present states, by the type of their event. */
const aftersOf = (actor: AnyActorRef) =>
  new Map(
    machineSnapshotOf(actor)?._nodes.flatMap((node) => node.after.map((after) => [after.eventType, after.delay])),
  );

/** The timers of a tree of actors. XState's snapshots leave them out. */
export function timersOf(root: AnyActorRef, name: string, live: Map<unknown, string>): StoredTimer[] {
  const paths = pathsFrom(root);
  const scheduled = Object.values(root.system.getSnapshot()._scheduledEvents);
  const pending = scheduled.flatMap(({ id, event, startedAt, delay, ...ends }) => {
    const [source, target] = [paths.get(ends.source), paths.get(ends.target)];
    if (ends.target.system !== root.system)
      throw unstorable(`${name} has a delayed "${event.type}" for another machine`, 'Send it from an `after`.');
    const at = Math.min(startedAt + delay, Number.MAX_SAFE_INTEGER);
    return source && target ? { id, source, target, event: plainCopy(event, `${name}: event`, live), at } : [];
  });
  const spent = [...paths].flatMap(([actor, path]) =>
    [...aftersOf(actor).keys()]
      .filter((type) => !scheduled.some(({ id, source }) => id === type && source === actor))
      .map((type) => ({ id: type, source: path, target: path, event: { type }, at: null })),
  );
  return [...pending, ...spent];
}

/** Sets the timers of a restored tree for their old deadlines. An `after` that the chart has gained counts from now. */
export function rearm(root: AnyActorRef, timers: StoredTimer[]): void {
  const { system } = root;
  const actors = new Map([...pathsFrom(root)].map(([actor, path]) => [JSON.stringify(path), actor]));
  const unknown = new Map([...actors.values()].map((actor) => [actor, aftersOf(actor)]));
  for (const { id, event, at, ...ends } of timers.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0))) {
    const [source, target] = [ends.source, ends.target].map((path) => actors.get(JSON.stringify(path)));
    const isWanted = source && (unknown.get(source)?.delete(id) || !id.startsWith('xstate.after.'));
    if (isWanted && target && at !== null) system.scheduler.schedule(source, target, event, at - Date.now(), id);
  }
  for (const [self, afters] of unknown) {
    const { machine, context } = self.getSnapshot();
    for (const [type, delay] of afters) {
      const named = typeof delay === 'string' ? machine.implementations.delays[delay] : delay;
      const ms = typeof named === 'function' ? named({ context, event: { type }, self, system }) : named;
      system.scheduler.schedule(self, self, { type }, ms ?? 0, type);
    }
  }
}
