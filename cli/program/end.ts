import type { Table } from './table.js';

const maintenance = () => import('../commands/maintain.js');

export function declareEnd({ program, command, context }: Table): void {
  program.commandsGroup('End:');
  command(
    'finish',
    'bring the work into the base, and archive the run',
    'finish',
    'finish --pr',
    'finish --pr --auto-merge',
  )
    .option('--pr', 'push, and open or update one pull request through gh')
    .option('--auto-merge', 'have GitHub merge that, now or when its rules allow')
    .option('--into <branch>', "in place of the run's base")
    .action(async (flags) => (await import('../commands/finish.js')).finish(context(), flags));
  command('clean', 'remove idle worktrees; all work stays under refs', 'clean --dry-run', 'clean --logs')
    .option('--dry-run', 'show what would go and the space that it frees')
    .option('--logs', 'also remove the logs of tasks that have landed or were skipped')
    .action(async (flags) => (await maintenance()).clean(context(), flags));
}
