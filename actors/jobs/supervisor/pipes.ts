import { execFileSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';

// What Node calls a pipe is a socket, on which `echo oops >/dev/stderr` fails. Scripts do write that, so jobs get
// real pipes. Node cannot make one, and a process for each would be slow, so they are made a few at a time.

interface Pipe {
  read: number;
  write: number;
}

const spare: Pipe[] = [];

export function takePipe(scratch: string): Pipe {
  const pipe = spare.pop();
  if (pipe) return pipe;
  const folder = mkdtempSync(join(scratch, 'pipes-'));
  try {
    const paths = Array.from({ length: 16 }, (_, index) => join(folder, String(index)));
    execFileSync('mkfifo', paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
    for (const path of paths) {
      const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ read, write: openSync(path, constants.O_WRONLY) });
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  return takePipe(scratch);
}
