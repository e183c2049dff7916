import { idOf, isOfDelivery, machineOf, ownerOf } from '../../machines/keys.js';
import { standingOf } from '../../machines/run/schedule.js';
import type { StoredRecord } from '../../persistence/record.js';
import type { Engine } from '../engine.js';

const kinds = ['remediation', 'review', 'reading', 'landing', 'check'] as const;
type Kind = (typeof kinds)[number];

/**
 * Drops from memory and from the checkpoint the machines that a finished task once started, which would otherwise be
 * three quarters of a large run's state. The journal keeps their history. Those of the last task to land in each
 * repository stay, because the ledger spares the final tip the checks that its tree has passed.
 */
export function evictFinishedMachines({ machines, store, plan }: Engine): void {
  const repos = new Map(plan.tasks.map(({ id, repo }) => [id, repo]));
  const started = new Map<string, Map<string, Kind>>();
  const lastLanded = new Map<string | undefined, string>();
  const pathOf = (task: string) => machines.task.states.get(task)?.path ?? 'pending';
  // A state that is ahead of the disk may yet be lost, and the task would then ask its machines again.
  const isDurable = (task: string) => Object(store.records.get(idOf('task', task))?.data).value === pathOf(task);

  const evict = (task: string | undefined) => {
    if (task === undefined || standingOf(pathOf(task)) !== 'finished' || !isDurable(task)) return;
    for (const [name, kind] of started.get(task) ?? []) if (machines[kind].evict(name)) store.forget(idOf(kind, name));
    started.delete(task);
  };

  const take = (records: Iterable<StoredRecord>) => {
    const tasks: string[] = [];
    for (const { id } of records) {
      const machine = machineOf(id);
      const kind = kinds.find((each) => each === machine?.kind);
      if (machine?.kind === 'task') tasks.push(machine.name);
      // A delivery goes on after its task has finished.
      if (!machine || !kind || isOfDelivery(machine.name)) continue;
      const owner = ownerOf(machine.name);
      started.set(owner, (started.get(owner) ?? new Map<string, Kind>()).set(machine.name, kind));
    }

    for (const task of tasks.filter((each) => started.has(each) && isDurable(each))) {
      const before = lastLanded.get(repos.get(task));
      if (pathOf(task) !== 'landed') evict(task);
      else if (before !== task) {
        lastLanded.set(repos.get(task), task);
        evict(before);
      }
    }
  };

  take([...store.records.values()].sort((a, b) => a.seq - b.seq));
  store.subscribe(take);
}
