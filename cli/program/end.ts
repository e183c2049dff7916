import { Option } from 'commander';
import * as parse from '../arguments.js';
import type { Table } from './table.js';

export function declareEnd({ program, command, context }: Table): void {
  program.commandsGroup('Deliver and end:');
  command('sync', "bring the base's new commits into the run, checked", 'sync').action(async () =>
    (await import('../commands/sync.js')).sync(context()),
  );
  command(
    'finish',
    'bring the work into the base, and archive the run',
    'finish',
    'finish --landed --rebase',
    'finish --pr',
    'finish --pr --auto-merge',
  )
    .option('--landed', 'deliver what has landed, and keep the run')
    .option('--rebase', 'give the base a linear history')
    .addOption(new Option('--squash', 'give the base one commit').conflicts('rebase'))
    .option('--pr', 'push, and open or update one pull request')
    .option('--auto-merge', 'have the forge merge that, now or when its rules allow')
    .option('--into <branch>', "in place of the run's base")
    .action(async (flags) => (await import('../commands/finish.js')).finish(context(), flags));
  command('abort', 'give the run up: stop it, archive it and free its worktrees', 'abort').action(async () =>
    (await import('../commands/abort.js')).abort(context()),
  );
  command(
    'clean',
    'remove idle worktrees, or archives too',
    'clean --dry-run',
    'clean --logs',
    'clean --all --older-than 90d',
  )
    .option('--dry-run', 'show what would go and the space that it frees')
    .option('--logs', 'also remove the logs of tasks that have landed or were skipped')
    .option('--all', 'every run of the repository, and their archives and refs')
    .option('--older-than <duration>', 'remove archives and their refs from this age on, such as 30d', parse.age)
    .option('--force', 'remove an archive even if it has work that the base lacks')
    .action(async (flags) => (await import('../commands/clean.js')).clean(context(), flags));
}
