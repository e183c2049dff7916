import type { Table } from './table.js';

const manualCommands = () => import('../commands/by-hand.js');

export function declareByHand({ program, command, context, decide, version }: Table): void {
  program.commandsGroup('Work by hand:');
  command('claim <task>', 'get a worktree and the packet of a manual or a blocked task', 'claim cart').action(
    async (task) => (await manualCommands()).claim(context(), task),
  );
  command('open <task>', 'claim a task, and start a shell in its worktree', 'open cart').action(async (task) =>
    (await manualCommands()).open(context(), task),
  );
  command('submit <task>', "commit a claimed task's worktree, and send it through the gates", 'submit cart')
    .option('--note <text>', 'what you did, for the record')
    .action((task, { note }) => decide({ type: 'submit', task, note }));
  command('mcp', 'serve the run to a host agent, over standard input and output', 'mcp').action(async () =>
    (await import('../mcp/server.js')).serve(context(), version),
  );
}
