import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { execa } from 'execa';

// Node starts a child by copying its own page tables, which takes longer than most git commands do, and longer
// still as a run grows. A shell starts one almost for nothing. So a few shells are kept, and given one line at a time.

export interface Command {
  argv: string[];
  cwd: string;
  env?: Record<string, string>;
  input?: string;
}

interface Ended {
  /** It is null if the shell was killed. */
  exit: number | null;
  stderr: string;
}

function quoted(word: string): string {
  if (word.includes('\0')) throw new Error(`A null character cannot be given to a command: ${JSON.stringify(word)}`);
  return `'${word.replaceAll("'", "'\\''")}'`;
}

function lineOf({ argv, cwd, env = {}, input }: Command, end: string): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quoted(value)}`);
  const call = [...variables, ...argv.map(quoted)].join(' ');
  const escaped = input?.replaceAll('\\', '\\\\').replaceAll('\0', '\\0000');
  const fed = escaped === undefined ? `${call} </dev/null` : `printf %b ${quoted(escaped)} 2>/dev/null | ${call}`;
  // Half a line from a killed engine lacks its closing brace, and so runs nothing.
  return `{ if cd -P -- ${quoted(cwd)}; then ${fed}; else (exit 127); fi; printf '${end}%03d' $? >&2; printf ${end}; cd /; }\n`;
}

/** Passes on what a stream gives before `end`, and resolves with the `more` bytes that follow it. */
function readUntil(stream: Readable, end: string, more: number, take: (chunk: Buffer) => void): Promise<string | null> {
  return new Promise((resolve) => {
    let held: Buffer = Buffer.alloc(0);
    const finish = (rest: string | null) => {
      stream.off('data', read).off('close', closed);
      resolve(rest);
    };
    const closed = () => finish(null);
    const read = (chunk: Buffer) => {
      held = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
      const at = held.indexOf(end);
      const safe = at >= 0 ? at : Math.max(0, held.length - end.length);
      if (safe > 0) take(held.subarray(0, safe));
      held = held.subarray(safe);
      if (at >= 0 && held.length >= end.length + more) finish(held.toString('latin1', end.length, end.length + more));
    };
    stream.on('data', read).on('close', closed);
  });
}

class Shell {
  readonly #process;

  constructor(env: Record<string, string>) {
    // Detached, so that Ctrl-C reaches the engine and not a git that is saving an executor's work.
    const options = { cwd: '/', env, extendEnv: false, detached: true, buffer: false, reject: false } as const;
    this.#process = execa('/bin/sh', ['-s'], options);
    this.#process.stdin.on('error', () => {});
  }

  get isAlive(): boolean {
    return this.#process.stdout.readable && this.#process.stderr.readable;
  }

  /** An idle shell does not keep the program from ending, and ends with it. */
  #hold(how: 'ref' | 'unref'): void {
    this.#process[how]();
    for (const stream of this.#process.stdio) if (stream instanceof Socket) stream[how]();
  }

  async run(command: Command, output: Writable): Promise<Ended> {
    const { stdin, stdout, stderr } = this.#process;
    const end = randomUUID();
    const line = lineOf(command, end);
    const errors: Buffer[] = [];
    const resume = () => stdout.resume();
    output.on('drain', resume).on('close', resume);
    this.#hold('ref');
    stdin.write(line);
    const [exit] = await Promise.all([
      readUntil(stderr, end, 3, (chunk) => errors.push(chunk)),
      readUntil(stdout, end, 0, (chunk) => output.destroyed || output.write(chunk) || stdout.pause()),
    ]);
    output.off('drain', resume).off('close', resume).end();
    resume();
    this.#hold('unref');
    return { exit: exit === null ? null : Number(exit), stderr: Buffer.concat(errors).toString() };
  }

  close(): void {
    this.#process.stdin.end();
  }
}

const idleFor = 5000;

/** Runs short commands, each in a shell that has nothing else to do. */
export class Shells {
  readonly #idle: Shell[] = [];
  readonly #dismissal = setTimeout(() => {
    for (const shell of this.#idle.splice(0)) shell.close();
  }, idleFor).unref();

  constructor(private readonly env: Record<string, string>) {}

  async run(command: Command, output: Writable): Promise<Ended> {
    let shell = this.#idle.pop();
    while (shell && !shell.isAlive) shell = this.#idle.pop();
    shell ??= new Shell(this.env);
    try {
      return await shell.run(command, output);
    } finally {
      this.#idle.push(shell);
      this.#dismissal.refresh();
    }
  }
}
