import { createStore } from '@xstate/store';
import type { PullNote } from '../../actors/delivery/notes.js';
import { machineOf, ownerOf, runName } from '../../machines/keys.js';
import type { StoredRecord } from '../../persistence/record.js';
import type { DatedCharge } from '../budget/caps.js';
import type { Charge } from '../budget/spend.js';
import { recordIds, type StoredOutage } from '../format.js';
import type { Settings, SettingsOf } from '../runtime/settings.js';
import type { Listing } from '../source/listings.js';
import type { Pace } from './estimate.js';
import { type Seen, seenOf } from './records.js';

export interface View {
  /** The `seq` of the latest record. */
  seq: number;
  run: Seen<'run'> | undefined;
  tasks: Map<string, Seen<'task'>>;
  waves: Map<string, Seen<'wave'>>;
  /** Machines that have not finished, by name. */
  landings: Map<string, Seen<'landing'>>;
  checks: Map<string, Seen<'check'>>;
  readings: Map<string, Seen<'reading'>>;
  /** The same for steps. Those that follow a landing stay when they have finished. */
  steps: Map<string, Seen<'steps'>>;
  /** Each task's latest delivery. */
  deliveries: Map<string, Seen<'delivery'>>;
  /** Of `finish --pr`, by repository. */
  pulls: Map<string, PullNote>;
  /** What the plan's source has asked for, by task. */
  entries: Map<string, Listing>;
  outages: Map<string, StoredOutage>;
  /** The functions that each task waits for. */
  lacks: Map<string, string[]>;
  warnings: Map<string, string>;
  /** By the job's key. */
  charges: Map<string, Charge>;
  /** The charges of the earlier runs of this name. */
  earlier(): DatedCharge[];
  /** By task, and under the empty name for the run. */
  settings: Map<string, Settings>;
  /** By the same names, the `seq` of the last `set` of a budget. */
  budgetsSet: Map<string, number>;
  pace?: Pace;
}

export const settingsIn =
  ({ settings }: View): SettingsOf =>
  (task = '') =>
    settings.get(task) ?? {};

// The maps are changed in place and only the wrapper is new. Copying them for each batch would make a run's cost
// grow with the square of its plan.
function apply(view: View, records: Iterable<StoredRecord>): View {
  const next = { ...view };
  for (const record of records) {
    next.seq = Math.max(next.seq, record.seq);
    if (record.id.startsWith(recordIds.warning)) {
      if (typeof record.data === 'string') next.warnings.set(record.id, record.data);
      else next.warnings.delete(record.id);
    }
    if (record.id.startsWith(recordIds.spend))
      next.charges.set(record.id, { at: record.at, ...(record.data as Charge) });
    if (record.id.startsWith(recordIds.settings)) {
      const name = record.id.slice(recordIds.settings.length);
      next.settings.set(name, record.data as Settings);
      const keys = Object.keys(Object(record.cause).values ?? {});
      if (keys.some((key) => key.startsWith('budget'))) next.budgetsSet.set(name, record.seq);
    }
    if (record.id === recordIds.pace) next.pace = record.data as Pace;
    if (record.id.startsWith(recordIds.pull)) next.pulls.set(record.id, record.data as PullNote);
    if (record.id.startsWith(recordIds.entry) && record.data)
      next.entries.set(record.id.slice(recordIds.entry.length), record.data as Listing);
    if (record.id.startsWith(recordIds.outage)) {
      if (record.data) next.outages.set(record.id, record.data as StoredOutage);
      else next.outages.delete(record.id);
    }
    if (record.id.startsWith(recordIds.lack)) {
      const task = record.id.slice(recordIds.lack.length);
      if (record.data) next.lacks.set(task, Object(record.data).functions);
      else next.lacks.delete(task);
    }
    const { kind, name = '' } = machineOf(record.id) ?? {};
    const seen = seenOf(record);
    if (kind === 'run') next.run = seen?.kind === 'run' ? seen : undefined;
    if (kind === 'landing') next.landings.delete(name);
    if (kind === 'check') next.checks.delete(name);
    if (kind === 'reading') next.readings.delete(name);
    if (seen?.kind === 'reading' && !seen.isDone) next.readings.set(name, seen);
    if (kind === 'steps') next.steps.delete(name);
    if (seen?.kind === 'steps' && (!seen.isDone || seen.context.landing)) next.steps.set(name, seen);
    if (seen?.kind === 'wave') next.waves.set(name, seen);
    if (seen?.kind === 'delivery' && !seen.context.whole) {
      const latest = next.deliveries.get(ownerOf(name));
      if (seen.context.ticket >= (latest?.context.ticket ?? 0)) next.deliveries.set(ownerOf(name), seen);
    }
    if (seen?.kind === 'task') next.tasks.set(name, seen);
    if (seen?.kind === 'landing' && !seen.isDone) next.landings.set(name, seen);
    if (seen?.kind === 'check' && !seen.isDone) next.checks.set(name, seen);
    // A task reports its own flaky checks. Those of the base and the final tip have no task.
    for (const command of seen?.kind === 'check' && ownerOf(name) === runName ? seen.context.flaky : [])
      next.warnings.set(`flaky ${command}`, `\`${command}\` is flaky: it passed only on a retry.`);
  }
  return next;
}

/** The read model, from which everything that shows a run reads. It is rebuilt from the records, and never stored. */
export function createReadModel(stored: Iterable<StoredRecord> = [], earlier: View['earlier'] = () => []) {
  const empty: View = {
    seq: 0,
    run: undefined,
    tasks: new Map(),
    landings: new Map(),
    checks: new Map(),
    readings: new Map(),
    steps: new Map(),
    waves: new Map(),
    deliveries: new Map(),
    pulls: new Map(),
    entries: new Map(),
    outages: new Map(),
    lacks: new Map(),
    warnings: new Map(),
    charges: new Map(),
    earlier,
    settings: new Map(),
    budgetsSet: new Map(),
  };
  return createStore({
    context: apply(empty, stored),
    on: { stored: (view, { records }: { records: Iterable<StoredRecord> }) => apply(view, records) },
  });
}
