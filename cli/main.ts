#!/usr/bin/env node
import { CommanderError } from 'commander';
import { messageOf, Refusal } from '../plan/refusal.js';
import { Context } from './context.js';
import { tellStarter } from './detach.js';
import { exitCodes } from './exit.js';
import { createProgram } from './program.js';
import { plain } from './text.js';

const program = createProgram();

function refuse(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const context = new Context(program);
  const fallback =
    error instanceof CommanderError
      ? 'See: ashore --help'
      : 'Nothing is lost. Once the cause is gone, give the command again.';
  const { kind, message, remedy, problems } =
    error instanceof Refusal
      ? error
      : new Refusal(error instanceof CommanderError ? 'usage' : 'environment', messageOf(error), fallback);
  // Commander has printed its own complaint.
  if (!(error instanceof CommanderError))
    process.stderr.write(`${plain(message)}\n${context.runnable(plain(remedy))}\n`);
  tellStarter({ kind, message, remedy, problems });
  if (process.env.ASHORE_DEBUG) console.error(error);
  if (context.json) context.answer({ error: { kind, message, remedy, problems } }, () => '');
  if (kind !== 'busy') return exitCodes.refused;
  // A signal ends the wait for another owner.
  return process.exitCode === exitCodes.stopped ? exitCodes.stopped : exitCodes.busy;
}

// A reader such as `head` may go away. A command that only prints is then done, but one with jobs must go on.
for (const stream of [process.stdout, process.stderr]) {
  stream.on(
    'error',
    () => ['run', 'step', 'doctor', 'draft', 'worker'].includes(program.args[0] ?? '') || process.exit(),
  );
}

program.parseAsync().catch((error) => {
  process.exitCode = refuse(error);
});
