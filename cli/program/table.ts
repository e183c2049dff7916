import type { Command } from 'commander';
import type { Run } from '../../engine/run.js';
import * as parse from '../arguments.js';
import type { Context } from '../context.js';

/** What a group of commands is declared with. Each command loads its code only when it runs, so `status` starts fast. */
export interface Table {
  program: Command;
  version: string;
  command(usage: string, description: string, ...examples: string[]): Command;
  context(run?: string): Context;
  decide(decision: Parameters<Run['send']>[0]): Promise<void>;
}

export const exitCodes = `
Exit codes of run:
  0    every task landed or was skipped, and the final tip passed its checks
  1    nothing more can run, and something is blocked
  2    bad usage, plan or environment
  3    nothing is blocked, and a person must act
  4    another process owns this run
  130  stopped`;

export const withRun = (command: Command) =>
  command.option('--run <id>', "a run that history lists, in place of the plan's");

export const withPage = (command: Command) =>
  command
    .option('--no-open', "only print the inspector's address")
    .option('--port <n>', "the inspector's port", parse.port);
