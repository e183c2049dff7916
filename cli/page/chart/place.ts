import type { MachineHistory, Visit } from '../../inspector/protocol.js';
import type { Route } from '../store.js';

/** A machine, as far as it had come at one of its visits. */
export interface Stop {
  machine: MachineHistory;
  index: number;
}

export const visitsUpTo = ({ machine, index }: Stop): Visit[] => machine.visits.slice(0, index + 1);

/** The machines that no other has started: the task itself, and its deliveries and the like. */
export function rootsOf(machines: MachineHistory[], kind: string): MachineHistory[] {
  const started = new Set(machines.flatMap(({ visits }) => visits.flatMap((visit) => visit.started)));
  return machines
    .filter(({ id }) => !started.has(id))
    .sort((a, b) => Number(b.kind === kind) - Number(a.kind === kind));
}

/** The visit that the address names, last, and before it those that started its machine. With none it is the latest. */
export function trailTo(machines: MachineHistory[], first: MachineHistory, route: Route): Stop[] {
  const chosen = machines.find(({ id }) => id === route.machine) ?? first;
  const at = chosen.visits.findLastIndex(({ seq }) => seq <= Number(route.at));
  const trail = [{ machine: chosen, index: at < 0 ? chosen.visits.length - 1 : at }];
  for (let [child] = trail; child; ) {
    const { id } = child.machine;
    const stops = machines.map((machine) => ({
      machine,
      index: machine.visits.findIndex(({ started }) => started.includes(id)),
    }));
    child = stops.find(({ index }) => index >= 0);
    if (child) trail.unshift(child);
  }
  return trail;
}

/** The address of a visit. That of a machine's last one follows the machine as it goes on. */
export const toVisit = ({ machine, index }: Stop): Route => ({
  machine: machine.id,
  at: index < machine.visits.length - 1 ? String(machine.visits[index]?.seq) : undefined,
  open: undefined,
});
