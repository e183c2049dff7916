import { memoryDisk, openDurable } from '../../../persistence/index.js';

export const never = () => new Promise(() => {});

/** Opens the disk for as long as `use` takes. */
export async function during(disk, use, options = {}) {
  const durable = await openDurable(disk, options);
  try {
    return await use(durable);
  } finally {
    await durable.close();
  }
}

/** A disk that counts what it is given, and that can be copied as a crash would leave it. */
export function watchedDisk() {
  const inner = memoryDisk();
  const names = new Set();
  const counted = (verb) => (name, bytes) => {
    names.add(name);
    disk.written += bytes.length;
    return inner[verb](name, bytes);
  };
  const disk = {
    ...inner,
    written: 0,
    append: counted('append'),
    replace: counted('replace'),
    size: () => [...names].reduce((sum, name) => sum + inner.read(name).length, 0),
    crashed(lost) {
      const copy = watchedDisk();
      for (const name of names) if (name !== lost) copy.replace(name, inner.read(name));
      return copy;
    },
  };
  return disk;
}
