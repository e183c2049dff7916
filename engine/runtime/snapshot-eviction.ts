import { idOf, type MachineKind, machineOf, outlastsTask, ownerOf, pathOf } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { StoredRecord } from '../../persistence/record.js';
import { recordIds } from '../format.js';
import type { Uses } from './runtime.js';

type Used = Uses<'machines' | 'store' | 'config' | 'records'>;

/** The machines that one step of a task, a wave, the run or `finish` has started, directly or not. */
type Family = Map<string, MachineKind>;

/** An owner that goes on keeps this many families, so that the pass cache knows its recent checks after a restart. */
const keptFamilies = 8;

/** `cart/7` for `cart/7.2`. The final checks of `finish` have no parent, and names such as `@finish-12`. */
const familyOf = (name: string) => /^[^/]*(\/[^.-]*)?/.exec(name)?.[0] ?? name;
const keeperOf = (name: string) => ownerOf(name).replace(/^(@finish)-\d+$/, '$1');

/** A state that is ahead of the disk may yet be lost, and its machine would then ask its children again. */
function isDurable({ machines, store }: Used, kind: MachineKind, name: string): boolean {
  const state = machines[kind].states.get(name);
  const { value, context } = Object(store.records.get(idOf(kind, name))?.data);
  return state?.context.step === context?.step && state?.path === (value && pathOf(value));
}

/** Returns false, and evicts nothing, unless the whole family has finished or been deleted. */
function evictFamily(uses: Used, family: Family): boolean {
  const { machines, store } = uses;
  const members = [...family];
  if (
    !members.every(([name, kind]) => (machines[kind].states.get(name)?.isDone ?? true) && isDurable(uses, kind, name))
  )
    return false;
  for (const [name, kind] of members) {
    if (outlastsTask(kind, name)) continue;
    machines[kind].evict(name);
    store.forget(idOf(kind, name));
  }
  return true;
}

/** Forgets those of these lists that no machine names, in memory or on disk. */
function forgetLists({ machines, store, records }: Used, lists: Set<string>): void {
  const used = new Set<string | null | undefined>();
  for (const [name, state] of machines.check.states) {
    // This machine may have been given a list, and not have noted it yet.
    if (is(state, 'choosing')) return;
    used.add(state.context.chosen?.list);
    used.add(Object(store.records.get(idOf('check', name))?.data).context?.chosen?.list);
  }
  for (const name of machines.delivery.unfinished()) used.add(machines.delivery.contextOf(name)?.landed.list);
  for (const list of lists) if (!used.has(list) && lists.delete(list)) records.forget('list', list);
}

/**
 * Drops finished machines, and the lists of checks that only they used, from memory and from the checkpoint. The journal
 * keeps their history. A finished task keeps none of its machines, unless it was the last to land in its repository:
 * the pass cache can then spare the final tip the checks that its tree has passed.
 */
export function evictFinishedMachines(uses: Used): void {
  const { machines, store, config } = uses;
  /** By owner, and oldest first. */
  const families = new Map<string, Map<string, Family>>();
  const lists = new Set<string>();
  const lastLanded = new Map<string | undefined, string>();
  let hasEvicted = true;

  function evict(owner: string): void {
    const own = families.get(owner);
    if (!own) return;
    const isOver =
      is(machines.task.states.get(owner), 'finished') &&
      isDurable(uses, 'task', owner) &&
      lastLanded.get(config.repoOf(owner)) !== owner;
    for (const [name, family] of [...own].slice(0, isOver ? undefined : -keptFamilies)) {
      if (evictFamily(uses, family)) hasEvicted = own.delete(name);
    }
    if (own.size === 0) families.delete(owner);
  }

  function take(records: Iterable<StoredRecord>): void {
    const touched = new Set<string>();
    for (const { id } of records) {
      if (id.startsWith(recordIds.list)) lists.add(id.slice(recordIds.list.length));
      const { kind, name } = machineOf(id) ?? {};
      if (kind === undefined || name === undefined || ['run', 'wave', 'issue'].includes(kind)) continue;
      const owner = keeperOf(name);
      touched.add(owner);
      if (kind !== 'task') {
        const own = families.get(owner) ?? new Map<string, Family>();
        families.set(owner, own.set(familyOf(name), (own.get(familyOf(name)) ?? new Map()).set(name, kind)));
      } else if (families.has(name) && is(machines.task.states.get(name), 'landed') && isDurable(uses, kind, name)) {
        touched.add(lastLanded.get(config.repoOf(name)) ?? name);
        lastLanded.set(config.repoOf(name), name);
      }
    }
    for (const owner of touched) evict(owner);
    if (hasEvicted) forgetLists(uses, lists);
    hasEvicted = false;
  }

  take([...store.records.values()].sort((a, b) => a.seq - b.seq));
  store.subscribe(take);
}
