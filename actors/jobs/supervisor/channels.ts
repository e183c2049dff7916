import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { takePipe } from './pipes.js';

interface Channel {
  /** The descriptor that the job writes to. */
  end: number;
  /** Reads new output, for a channel that emits no events. */
  poll?(): void;
  close(): Promise<void>;
}

/** One buffer for every read, consumed at once, so that output of any size creates no garbage. */
const readBuffer = Buffer.allocUnsafe(64 * 1024);

export function pipeChannel(folder: string, take: (chunk: Buffer) => void): Channel {
  const { read, write } = takePipe(folder);
  const callback = (length: number) => {
    take(readBuffer.subarray(0, length));
    return true;
  };
  const options = { fd: read, readable: true, writable: false, onread: { buffer: readBuffer, callback } };
  const stream = new Socket(options).resume();
  const drained = once(stream, 'close').catch(() => {});
  return {
    end: write,
    async close() {
      closeSync(write);
      // A process that dropped its mark and left the group could hold the pipe open forever.
      await Promise.race([drained, sleep(2000, undefined, { ref: false })]);
      stream.destroy();
    },
  };
}

/**
 * For a program that exits with output still queued for a full pipe: writes to a file never queue. The cost is that all
 * output stays on disk until the job ends. The file is unlinked, so even a kill leaves nothing behind.
 */
export function fileChannel(folder: string, take: (chunk: Buffer) => void): Channel {
  const path = join(folder, `spool-${randomUUID()}`);
  const [write, read] = [openSync(path, 'a'), openSync(path, 'r')];
  rmSync(path);
  const poll = () => {
    for (let length = readSync(read, readBuffer); length > 0; length = readSync(read, readBuffer))
      take(readBuffer.subarray(0, length));
  };
  return {
    end: write,
    poll,
    async close() {
      closeSync(write);
      poll();
      closeSync(read);
    },
  };
}
