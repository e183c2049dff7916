import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { Context } from '../context.js';
import { declareAdvance } from './advance.js';
import { declareByHand } from './by-hand.js';
import { declareDecide } from './decide.js';
import { declareEnd } from './end.js';
import { declareLook } from './look.js';
import { declareServe } from './serve.js';
import { declareStart } from './start.js';
import { exitCodes, type Table } from './table.js';

const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  ashore ${line}`).join('\n')}`;

const groups = [declareStart, declareAdvance, declareLook, declareDecide, declareByHand, declareEnd, declareServe];

export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  const program = new Command('ashore')
    .description('Runs a plan of coding tasks in sandboxed worktrees, checks each result, and lands what passes.')
    .version(version)
    .option('-C <dir>', 'work in this folder')
    .option('-f, --file <plan>', 'the plan, or a task list that import reads (default: ashore.yaml)')
    .option('--json', 'print JSON, and all else on standard error')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('See: ashore --help')
    .exitOverride()
    .addHelpText(
      'after',
      examples('demo', 'run', 'run -f upgrades.yaml -j 8 --detach', 'why checkout').concat('\n', exitCodes),
    );
  const table: Table = {
    program,
    version,
    context: (run) => new Context(program, run),
    decide: async (decision) => (await import('../commands/decide.js')).decide(table.context(), decision),
    command: (usage, description, ...lines) =>
      program
        .command(usage)
        .description(description)
        .addHelpText('after', examples(...lines)),
  };
  for (const declare of groups) declare(table);
  return program;
}
