#!/usr/bin/env node
import { CommanderError } from 'commander';
import { messageOf, Refusal } from '../plan/refusal.js';
import { Context } from './context.js';
import { tellParent } from './detach.js';
import { exitCodes } from './exit.js';
import { createProgram } from './program/index.js';
import { plain } from './text.js';

const program = createProgram();

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof CommanderError) return new Refusal('usage', error.message, 'See: ashore --help');
  const remedy = 'Nothing is lost. Once the cause is gone, give the command again.';
  return new Refusal('environment', messageOf(error), remedy);
}

function refuse(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  const context = new Context(program);
  const { kind, message, remedy, problems } = asRefusal(error);
  // Commander has printed its own error.
  if (!(error instanceof CommanderError))
    process.stderr.write(`${plain(message)}\n${context.withGlobalFlags(plain(remedy))}\n`);
  tellParent({ kind, message, remedy, problems });
  if (process.env.ASHORE_DEBUG) console.error(error);
  context.printResult({ error: { kind, message, remedy, problems } });
  if (kind !== 'busy') return exitCodes.refused;
  // A signal may have ended the wait for another process's lock.
  return process.exitCode === exitCodes.stopped ? exitCodes.stopped : exitCodes.busy;
}

// A reader such as `head` may close the pipe. A command that only prints then exits, but one with jobs continues.
const hasJobs = () => ['run', 'do', 'step', 'doctor', 'draft', 'worker'].includes(program.args[0] ?? '');
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => hasJobs() || process.exit());

const staysUp = () => hasJobs() || ['inspect', 'mcp'].includes(program.args[0] ?? '');
program.hook('preAction', async () => void (staysUp() && (await import('./heap.js')).keepHeapSmall()));

program.parseAsync().catch((error) => {
  process.exitCode = refuse(error);
});
