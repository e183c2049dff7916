import type { Disk } from './disk.js';

/** A disk that lasts as long as the object does. */
export function memoryDisk(): Disk {
  const files = new Map<string, { room: Buffer; size: number }>();
  const read = (name: string, offset = 0) => {
    const file = files.get(name);
    return file && offset <= file.size ? Buffer.from(file.room.subarray(offset, file.size)) : undefined;
  };
  const replace = async (name: string, bytes: Buffer) =>
    void files.set(name, { room: Buffer.from(bytes), size: bytes.length });

  return {
    read,
    replace,
    async append(name, bytes) {
      let { room, size } = files.get(name) ?? { room: Buffer.alloc(0), size: 0 };
      // Doubling keeps the cost of a growing journal linear.
      if (size + bytes.length > room.length) room = Buffer.concat([room], 2 * (size + bytes.length));
      files.set(name, { room, size: size + bytes.copy(room, size) });
    },
    truncate: (name, size) => replace(name, (read(name) ?? Buffer.alloc(0)).subarray(0, size)),
    close() {},
  };
}
