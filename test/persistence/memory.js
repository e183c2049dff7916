import { createJournal } from '../../persistence/journal.js';
import { openStore } from '../../persistence/store.js';

export const firstFormat = { migrations: [] };
const clock = { now: () => 1, tick: () => new Promise(setImmediate) };

/** A disk whose files a test can look at and change. */
export function memoryDisk(content = {}) {
  const files = { ...content };
  const bytesOf = (name) => files[name] ?? Buffer.alloc(0);
  return {
    files,
    read: (name, offset = 0) => (files[name]?.length >= offset ? files[name].subarray(offset) : undefined),
    async append(name, bytes) {
      files[name] = Buffer.concat([bytesOf(name), bytes]);
    },
    async replace(name, bytes) {
      files[name] = bytes;
    },
    async truncate(name, size) {
      files[name] = bytesOf(name).subarray(0, size);
    },
    close() {},
  };
}

export const open = (disk, format = firstFormat, limits = undefined) => openStore(disk, format, clock, limits);

export async function write(store, batch) {
  for (const [id, data] of Object.entries(batch)) store.put(id, data);
  await store.flushed();
}

/** A store that is still open, with these batches in it. `ends` is the journal's size after each. */
export async function storeWith(batches, format = firstFormat) {
  const disk = memoryDisk();
  await createJournal(disk, format);
  const store = await open(disk, format);
  const ends = [];
  for (const batch of batches) {
    await write(store, batch);
    ends.push(disk.files['journal.jsonl'].length);
  }
  return { disk, store, ends };
}

export const valuesOf = ({ records }) => Object.fromEntries([...records].map(([id, { data }]) => [id, data]));
