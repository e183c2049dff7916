import { checksum } from '../record.js';
import type { Store } from '../store.js';
import { type Edit, edited, editsBetween, isSame } from './edits.js';
import { isJsonObject, isSnapshot, type Json, type JsonObject, type StoredSnapshot } from './stored.js';

// The root's record has the machine's id as its key, and a child's has `#<serial>:<id>`. A child names its parent, and
// no parent lists its children, so one child's step costs the same however many there are. A change to a large record
// is stored as an edit, under `#<serial>.<number>:<id>`, until the edits have cost as much as the record.

const keyOf = (id: string, serial: number, edit = 0) =>
  edit > 0 ? `#${serial}.${edit}:${id}` : serial > 0 ? `#${serial}:${id}` : id;

export function partsOfKey(key: string) {
  const [, serial = 0, edit = 0, id = key] = /^#(\d+)(?:\.(\d+))?:(.*)$/s.exec(key) ?? [];
  return { id, serial: Number(serial), edit: Number(edit) };
}

/** A smaller record is always written whole. */
const largeBytes = 4096;

/** About what the journal adds to an edit, and what its removal takes. */
const editBytes = 400;

interface Entry {
  data: Json;
  /** How many edits follow the whole record. */
  edits: number;
  /** The bytes that further edits may take. */
  room: number;
  /** The whole record's checksum. After a loss, it keeps an edit from being applied to another. */
  sum?: string;
}

/** The records of one machine and its children, by serial. */
export class MachineRecords {
  readonly #entries = new Map<number, Entry>();

  constructor(
    private readonly store: Pick<Store, 'put'>,
    private readonly id: string,
  ) {}

  /** Takes what was read of one actor: its whole record at index 0, and then its edits. */
  load(serial: number, [whole = null, ...rest]: Array<Json | undefined>): void {
    const edits: Edit[] = [];
    // The note of a migration that is due is newer than the edits, and one of them may replace the whole record.
    const { due, ...written } = Object(whole);
    const sum = rest.length > 0 && checksum([JSON.stringify(written)]);
    for (const each of rest) {
      if (!isJsonObject(each) || each.of !== sum) break;
      for (const edit of Object(each.edits)) edits.push(edit);
    }
    const data = edits.length > 0 ? edited(written, edits) : written;
    if (due !== undefined) data.due = due;
    // With no room, the first change writes it whole, and so clears away any edit that did not apply.
    this.#entries.set(serial, { data: whole && data, edits: rest.length, room: 0 });
  }

  serials(): number[] {
    return [...this.#entries.keys()];
  }

  /** Writes nothing if nothing has changed. Null removes the record. */
  put(serial: number, data: JsonObject | null, cause: unknown): void {
    const { store, id } = this;
    const entry = this.#entries.get(serial);
    if (entry ? data && isSame(entry.data, data) : !data) return;
    if (data && entry && entry.room > 0) {
      const edits = editsBetween(entry.data, data);
      entry.room -= JSON.stringify(edits).length + editBytes;
      entry.data = data;
      if (entry.room > 0) {
        store.put(keyOf(id, serial, ++entry.edits), { of: entry.sum, edits }, cause);
        return;
      }
    }
    store.put(keyOf(id, serial), data, cause);
    for (let edit = entry?.edits ?? 0; edit > 0; edit--) store.put(keyOf(id, serial, edit), null);
    const text = JSON.stringify(data);
    if (!data) this.#entries.delete(serial);
    else if (text.length < largeBytes) this.#entries.set(serial, { data, edits: 0, room: 0 });
    else this.#entries.set(serial, { data, edits: 0, room: text.length, sum: checksum([text]) });
  }

  /** The whole tree, still encoded. It shares its parts with the records, so it must not be changed. */
  snapshot(): StoredSnapshot | undefined {
    const snapshots = new Map<unknown, StoredSnapshot>();
    const copyOf = (serial: number, own: StoredSnapshot) => {
      const copy = own.children ? { ...own, children: { ...own.children } } : own;
      snapshots.set(serial, copy);
      return copy;
    };
    // A parent is older than its children, so it has the lower serial.
    for (const [serial, { data }] of [...this.#entries].sort(([a], [b]) => a - b)) {
      if (isSnapshot(data)) copyOf(serial, data);
      else if (data) {
        const { parent, key, snapshot, ...child } = Object(data);
        const children = snapshots.get(parent)?.children;
        if (children) children[key] = { ...child, serial, snapshot: copyOf(serial, snapshot) };
      }
    }
    return snapshots.get(0);
  }
}

/** Reads every machine's records, and from then on has the store forget each record that is removed. */
export function loadRecords(store: Store): Map<string, MachineRecords> {
  const found = new Map<string, Map<number, Json[]>>();
  for (const { id: key, data } of store.records.values()) {
    if (!isJsonObject(data)) {
      store.forget(key);
      continue;
    }
    const { id, serial, edit } = partsOfKey(key);
    const actors = found.get(id) ?? new Map<number, Json[]>();
    const parts = actors.get(serial) ?? [];
    parts[edit] = data;
    found.set(id, actors.set(serial, parts));
  }
  store.subscribe((batch) => {
    for (const { id, data } of batch) if (data === null && store.records.get(id)?.data === null) store.forget(id);
  });

  const machines = new Map<string, MachineRecords>();
  for (const [id, actors] of found) {
    const records = new MachineRecords(store, id);
    for (const [serial, parts] of actors) records.load(serial, parts);
    machines.set(id, records);
  }
  return machines;
}
