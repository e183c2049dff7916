import { dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Actor, AnyStateMachine, InputFrom, InspectionEvent } from 'xstate';
import { checkpointFile } from '../checkpoint.js';
import { type Disk, folderDisk, syncFolder } from '../disk.js';
import { NewerFormatError } from '../format.js';
import { createJournal } from '../journal.js';
import { type Lock, takeLock } from '../lock.js';
import { openStore, type Store } from '../store.js';
import { journalFile } from '../tail.js';
import { type Changes, DurableActor } from './durable-actor.js';
import { DurableError } from './error.js';
import { Live, type LiveValues } from './live.js';
import { isMachine } from './logics.js';
import { formatFor, type Migration, migrated, readable } from './migrations.js';
import { loadRecords, MachineRecords, partsOfKey } from './records.js';
import type { StoredSnapshot } from './stored.js';

export interface DurableOptions {
  /** Each snapshot goes through those that were added since it was stored. Only ever add to the end. */
  migrations?: readonly Migration[];
  /** Open a damaged store, and go on from the last snapshot of each machine that can still be read. */
  acceptLosses?: boolean;
  inspect?(event: InspectionEvent): void;
}

export interface ResumeOptions {
  id: string;
  /** Each is stored as its name, wherever it appears, and restored as the value that has that name then. */
  live?: LiveValues;
}

/** `input` is used only if nothing is stored under `id`. It is required if the machine requires it. */
export type StartOptions<Machine extends AnyStateMachine> = ResumeOptions &
  (undefined extends InputFrom<Machine> ? { input?: InputFrom<Machine> } : { input: InputFrom<Machine> });

/** Machines that outlive their process. They share one journal, and what moves in one turn is stored in one write. */
export interface Durable {
  /** The actor with this id: the one that runs, else the stored one, restored, else a new one. Throws if it is refused. */
  start<Machine extends AnyStateMachine>(machine: Machine, options: StartOptions<Machine>): Actor<Machine>;
  /** The same for a machine that is stored, so it needs no input. */
  resume<Machine extends AnyStateMachine>(machine: Machine, options: ResumeOptions): Actor<Machine>;
  /** The latest snapshot of every machine, by id. */
  snapshots(): Map<string, StoredSnapshot>;
  /** Resolves once all that has happened is on disk. It rejects if this machine, or with no id any, has failed. */
  flushed(id?: string): Promise<void>;
  /** Stops a machine and drops its snapshot, so that its id starts anew. */
  forget(id: string): Promise<void>;
  /** Stops the machines where they stand, stores them, and lets go of the folder. */
  close(): Promise<void>;
}

/** Takes the folder's lock, and creates the folder if it is new. A caller that gives a `Disk` must do its own locking. */
export async function openDurable(where: string | Disk, options: DurableOptions = {}): Promise<Durable> {
  const disk = typeof where === 'string' ? folderDisk(resolve(where)) : where;
  const lock = typeof where === 'string' ? await lockFolder(resolve(where)) : undefined;
  try {
    return durableOver(await openChecked(disk, options), lock, options);
  } catch (error) {
    disk.close();
    await lock?.release();
    if (!(error instanceof NewerFormatError)) throw error;
    throw new DurableError('newer', `${error.message} Give it the migrations that it was written with.`);
  }
}

async function lockFolder(folder: string): Promise<Lock> {
  const lock = await takeLock(join(folder, '.lock'), 'long');
  if (!lock) throw new DurableError('busy', `${folder} is open already. Close it there, or use another folder.`);
  await syncFolder(dirname(folder));
  return lock;
}

async function openChecked(disk: Disk, { migrations = [], acceptLosses }: DurableOptions): Promise<Store> {
  const format = formatFor(migrations);
  const has = (name: string) => disk.read(name) !== undefined;
  if (!has(checkpointFile) && !has(journalFile)) await createJournal(disk, format);
  const store = await openStore(disk, format, { now: Date.now, tick: () => setImmediate() });
  if (store.losses.length > 0 && !acceptLosses) {
    const whose = [
      ...new Set(store.losses.map(({ id }) => (id === undefined ? 'an unknown machine' : partsOfKey(id).id))),
    ].join(', ');
    const remedy = 'Restore a backup, or pass acceptLosses to go on from older snapshots, which repeats their effects.';
    throw new DurableError('damaged', `The latest record of ${whose} cannot be read. ${remedy}`);
  }
  await store.acceptLosses();
  return store;
}

function durableOver(store: Store, lock: Lock | undefined, { inspect, migrations = [] }: DurableOptions): Durable {
  const machines = loadRecords(store);
  /** What the migrations made of each machine that has not started since. */
  const unwritten = new Map<string, StoredSnapshot>();
  for (const [id, records] of migrations.length > 0 ? machines : []) {
    const stored = records.snapshot();
    const result = stored && migrated(stored, id, migrations);
    if (result) unwritten.set(id, result);
  }
  const storedOf = (id: string) => unwritten.get(id) ?? machines.get(id)?.snapshot();
  const running = new Map<string, DurableActor>();
  let closing: Promise<void> | undefined;

  function requireOpen(): void {
    if (closing) throw new DurableError('closed', 'The store is closed. Open it again.');
  }

  /** Removes every record of a machine that `changes` lacks. */
  function clearFor(id: string, changes: Changes, cause: unknown): MachineRecords {
    const records = machines.get(id) ?? new MachineRecords(store, id);
    for (const serial of records.serials()) if (!changes.has(serial)) records.put(serial, null, cause);
    unwritten.delete(id);
    machines.set(id, records);
    return records;
  }

  function run<Machine extends AnyStateMachine>(
    machine: Machine,
    options: ResumeOptions,
    mayBeNew: boolean,
  ): Actor<Machine>;
  function run(machine: AnyStateMachine, { id, input, live }: StartOptions<AnyStateMachine>, mayBeNew: boolean) {
    requireOpen();
    if (typeof id !== 'string' || id === '' || id.startsWith('#'))
      throw new TypeError('A durable machine needs an id: any text that does not begin with "#".');
    if (!isMachine(machine)) throw new TypeError(`${id} is not an XState machine. Invoke other logic from one.`);
    const found = running.get(id);
    if (found && !found.failure) return found.actor;
    const stored = storedOf(id);
    if (!stored && !mayBeNew)
      throw new DurableError('missing', `Nothing is stored under ${id}. Use start for a new machine.`);
    let records: MachineRecords | undefined;
    const kept: DurableActor = new DurableActor(machine, {
      id,
      input,
      live: new Live(live),
      inspect,
      stored,
      store,
      put(changes, cause) {
        if (running.get(id) !== kept) return;
        records ??= clearFor(id, changes, cause);
        for (const [serial, record] of changes) records.put(serial, record, cause);
      },
      onEnd: () => running.get(id) === kept && running.delete(id),
    });
    running.set(id, kept);
    try {
      kept.start();
    } catch (error) {
      running.delete(id);
      throw error;
    }
    return kept.actor;
  }

  function snapshots(): Map<string, StoredSnapshot> {
    for (const kept of running.values()) kept.save();
    const all = new Map<string, StoredSnapshot>();
    for (const id of machines.keys()) {
      const stored = storedOf(id);
      if (stored) all.set(id, readable(stored));
    }
    return all;
  }

  async function close(): Promise<void> {
    // An action may be calling this, and its transition must end first.
    await null;
    for (const { actor } of [...running.values()]) actor.stop();
    await store.close().finally(() => lock?.release());
  }

  return {
    start: (machine, options) => run(machine, options, true),
    resume: (machine, options) => run(machine, options, false),
    snapshots,
    async flushed(id) {
      await null;
      await store.flushed();
      for (const kept of id === undefined ? running.values() : [running.get(id)]) {
        if (kept?.failure) throw kept.failure.error;
      }
    },
    async forget(id) {
      requireOpen();
      running.get(id)?.actor.stop();
      running.delete(id);
      clearFor(id, new Map(), { type: 'forget' });
      machines.delete(id);
      await store.flushed();
    },
    close() {
      closing ??= close();
      return closing;
    },
  };
}
