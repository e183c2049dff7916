import { idOf, isOfDelivery, machineOf, ownerOf } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { StoredRecord } from '../../persistence/record.js';
import type { Uses } from './runtime.js';

const kinds = ['remediation', 'review', 'reading', 'landing', 'check'] as const;
type Kind = (typeof kinds)[number];

/**
 * Drops from memory and from the checkpoint the machines that a finished task once started, which would otherwise be
 * three quarters of a large run's state. The journal keeps their history. Those of the last task to land in each
 * repository stay, so that the pass cache can spare the final tip the checks that its tree has passed.
 */
export function evictFinishedMachines({ machines, store, config }: Uses<'machines' | 'store' | 'config'>): void {
  const started = new Map<string, Map<string, Kind>>();
  const lastLanded = new Map<string | undefined, string>();
  const { states } = machines.task;
  // A state that is ahead of the disk may yet be lost, and the task would then ask its machines again.
  const isDurable = (task: string) =>
    Object(store.records.get(idOf('task', task))?.data).value === states.get(task)?.path;

  const evict = (task: string | undefined) => {
    if (task === undefined || !is(states.get(task), 'finished') || !isDurable(task)) return;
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
      const before = lastLanded.get(config.repoOf(task));
      if (!is(states.get(task), 'landed')) evict(task);
      else if (before !== task) {
        lastLanded.set(config.repoOf(task), task);
        evict(before);
      }
    }
  };

  take([...store.records.values()].sort((a, b) => a.seq - b.seq));
  store.subscribe(take);
}
