import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { addAbortSignal } from 'node:stream';
import { jsonLine } from '../../actors/jobs/json-line.js';
import { connectTo, holdersOf } from '../../persistence/lock.js';
import { messageOf, Refusal, type RefusalKind } from '../../plan/refusal.js';
import type { Command, Receipt } from '../commands/schema.js';

// Commands reach a live engine over its lock socket: one line of JSON there, and one back.

export type Warn = (warning: string) => void;

type Reply = { receipt: Receipt } | { refusal: { kind: RefusalKind; message: string; remedy: string } };

/** Milliseconds without an answer after which the sender is told why that may be. */
const patience = 3000;

const silence =
  'The engine has not answered yet. It may be at work on this command. If it is suspended, as by Ctrl-Z, type fg in its terminal. The command has been sent, and may take effect even if you stop waiting.';

function firstLine(socket: Socket): Promise<string | undefined> {
  return new Promise((resolve) => {
    // It may have closed before anyone listened.
    if (socket.destroyed) return resolve(undefined);
    createInterface({ input: socket })
      .once('line', resolve)
      .on('error', () => {});
    socket.once('close', () => resolve(undefined));
  });
}

/** Answers one connection. Most connections only test whether the lock is held, and send nothing. */
export async function answerOn(socket: Socket, decide: (command: unknown) => Promise<Receipt>): Promise<void> {
  socket.unref();
  const line = await firstLine(socket);
  if (line === undefined) return;
  const reply = await Promise.resolve(line)
    .then((text) => decide(JSON.parse(text)))
    .then(
      (receipt): Reply => ({ receipt }),
      (error): Reply => ({
        refusal:
          error instanceof Refusal
            ? { ...error, message: error.message }
            : { kind: 'state', message: messageOf(error), remedy: 'ashore status' },
      }),
    );
  socket.ref().end(`${jsonLine(reply)}\n`, () => socket.destroy());
}

/**
 * The live engine's receipt, or undefined if no engine took the command. There is no time limit: an engine that
 * answers late has still carried the command out. The signal only ends the wait.
 */
export async function sendToEngine(
  locks: string,
  command: Command | { type: 'edit' },
  warn: Warn,
  signal?: AbortSignal,
): Promise<Receipt | undefined> {
  for (const { name } of (await holdersOf(locks)).filter(({ tenure }) => tenure !== 'brief')) {
    const socket = await connectTo(locks, name).catch(() => undefined);
    if (!socket) continue;
    socket.write(`${jsonLine(command)}\n`);
    const timer = setTimeout(warn, patience, silence);
    const line = await firstLine(signal ? addAbortSignal(signal, socket) : socket).finally(() => socket.destroy());
    clearTimeout(timer);
    signal?.throwIfAborted();
    if (line === undefined) continue;
    const reply: Reply = JSON.parse(line);
    if ('receipt' in reply) return reply.receipt;
    // An engine that is just ending answers "busy". The sender then takes the lock itself.
    if (reply.refusal.kind !== 'busy')
      throw new Refusal(reply.refusal.kind, reply.refusal.message, reply.refusal.remedy);
  }
  return undefined;
}
