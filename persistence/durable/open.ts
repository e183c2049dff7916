import { dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Actor, AnyStateMachine, InputFrom, InspectionEvent } from 'xstate';
import { checkpointFile } from '../checkpoint.js';
import { type Disk, folderDisk, syncFolder } from '../disk.js';
import { type Format, NewerFormatError } from '../format.js';
import { createJournal } from '../journal.js';
import { type Lock, takeLock } from '../lock.js';
import { openStore, type Store } from '../store.js';
import { journalFile } from '../tail.js';
import { DurableActor } from './durable-actor.js';
import { DurableError } from './error.js';
import type { LiveValues } from './live.js';
import type { StoredSnapshot } from './tree.js';

export type Migration = (snapshot: StoredSnapshot, id: string) => StoredSnapshot;

export interface DurableOptions {
  /** Each snapshot goes through those that were added since it was stored. Only ever add to the end. */
  migrations?: readonly Migration[];
  /** Open a damaged store, and go on from the last snapshot of each machine that can still be read. */
  acceptLosses?: boolean;
  inspect?(event: InspectionEvent): void;
}

/** `input` is used only if nothing is stored under `id`. */
export interface StartOptions<Machine extends AnyStateMachine> {
  id: string;
  input?: InputFrom<Machine>;
  /** Each is stored as its name, wherever it appears, and restored as the value that has that name then. */
  live?: LiveValues;
}

/** Machines that outlive their process. They share one journal, and what moves in one turn is stored in one write. */
export interface Durable {
  /** The actor with this id: the one that runs, else the stored one, restored, else a new one. */
  start<Machine extends AnyStateMachine>(machine: Machine, options: StartOptions<Machine>): Actor<Machine>;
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

/** A forgotten machine's record is null. */
const isSnapshot = (data: unknown): data is StoredSnapshot =>
  typeof data === 'object' && data !== null && 'status' in data;

const forRecords = (step: Migration, index: number) => (data: unknown, id: string) => {
  if (!isSnapshot(data)) return data;
  const migrated = step(data, id);
  if (isSnapshot(migrated)) return migrated;
  throw new DurableError('misfit', `Migration ${index + 1} gave no snapshot for ${id}. Return the whole of it.`);
};

async function openChecked(disk: Disk, { migrations = [], acceptLosses }: DurableOptions): Promise<Store> {
  const format: Format = { migrations: migrations.map(forRecords) };
  const has = (name: string) => disk.read(name) !== undefined;
  if (!has(checkpointFile) && !has(journalFile)) await createJournal(disk, format);
  const store = await openStore(disk, format, { now: Date.now, tick: () => setImmediate() });
  if (store.losses.length > 0 && !acceptLosses) {
    const whose = [...new Set(store.losses.map(({ id }) => id ?? 'an unknown machine'))].join(', ');
    const remedy = 'Restore a backup, or pass acceptLosses to go on from older snapshots, which repeats their effects.';
    throw new DurableError('damaged', `The latest record of ${whose} cannot be read. ${remedy}`);
  }
  await store.acceptLosses();
  return store;
}

function durableOver(store: Store, lock: Lock | undefined, { inspect }: DurableOptions): Durable {
  const latest = new Map<string, StoredSnapshot>();
  for (const { id, data } of store.records.values()) if (isSnapshot(data)) latest.set(id, data);
  const running = new Map<string, DurableActor>();
  let closing: Promise<void> | undefined;

  function requireOpen(): void {
    if (closing) throw new DurableError('closed', 'The store is closed. Open it again.');
  }

  function start<Machine extends AnyStateMachine>(machine: Machine, options: StartOptions<Machine>): Actor<Machine>;
  function start(machine: AnyStateMachine, { id, input, live = {} }: StartOptions<AnyStateMachine>) {
    requireOpen();
    if (typeof id !== 'string' || id === '' || id.startsWith('#'))
      throw new TypeError('A durable machine needs an id: any text that does not begin with "#".');
    const found = running.get(id);
    if (found && !found.failure) return found.actor;
    const kept: DurableActor = new DurableActor(machine, {
      id,
      input,
      live,
      inspect,
      stored: latest.get(id),
      flushed: store.flushed,
      put(snapshot, cause) {
        if (running.get(id) !== kept) return;
        latest.set(id, snapshot);
        store.put(id, snapshot, cause);
      },
      onEnd: () => running.get(id) === kept && running.delete(id),
    });
    running.set(id, kept);
    kept.start();
    return kept.actor;
  }

  async function close(): Promise<void> {
    // An action may be calling this, and its transition must end first.
    await null;
    for (const { actor } of [...running.values()]) actor.stop();
    await store.close().finally(() => lock?.release());
  }

  return {
    start,
    snapshots: () => structuredClone(latest),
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
      if (latest.delete(id)) store.put(id, null, { type: 'forget' });
      await store.flushed();
    },
    close() {
      closing ??= close();
      return closing;
    },
  };
}
