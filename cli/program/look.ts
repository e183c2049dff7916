import { Argument, Option } from 'commander';
import { chartKinds } from '../../machines/keys.js';
import { type Table, withPage, withRun } from './table.js';

const readCommands = () => import('../commands/read.js');

export function declareLook({ program, command, context }: Table): void {
  program.commandsGroup('Look:');
  withRun(command('status', 'show where every task stands', 'status', 'status --json', 'status --all'))
    .addOption(new Option('--all', 'list every run in the repository').conflicts('run'))
    .action(async ({ all, run }) =>
      (all ? (await import('../commands/runs.js')).statusOfAll : (await readCommands()).status)(context(run)),
    );
  withRun(command('why <task>', "tell a task's whole story, and what to type next", 'why checkout')).action(
    async (task, { run }) => (await readCommands()).why(context(run), task),
  );
  withRun(command('logs <task>', "print the output of a task's jobs", 'logs checkout', 'logs checkout --follow'))
    .option('--follow', 'go on until the task comes to rest')
    .action(async (task, flags) => (await readCommands()).logs(context(flags.run), task, flags));
  withRun(command('diff <task>', "print a task's change, landed or not", 'diff checkout')).action(
    async (task, { run }) => (await readCommands()).diff(context(run), task),
  );
  command(
    'history',
    "list the repository's runs and their deliveries, newest first",
    'history',
    'history --json',
  ).action(async () => (await import('../commands/history.js')).history(context()));
  withRun(command('events', 'print every transition of every machine', 'events', 'events --json --follow'))
    .option('--follow', 'go on while an engine runs')
    .action(async (flags) => (await readCommands()).events(context(flags.run), flags));

  withPage(
    withRun(
      command(
        'inspect',
        'watch the run as live state charts, in a browser',
        'inspect',
        'inspect --no-open --port 4000',
        'inspect --stately',
      ),
    ),
  )
    .option('--stately', "show it in Stately's inspector, which is loaded from stately.ai")
    .action(async (flags) => (await import('../commands/inspect.js')).inspect(context(flags.run), flags));
  command(
    'chart',
    'print the state chart of a machine',
    'chart task --format svg > task.svg',
    'chart review --format json',
  )
    .addArgument(new Argument('<machine>').choices(chartKinds))
    .addOption(new Option('--format <format>', 'default: mermaid').choices(['svg', 'mermaid', 'json']))
    .action(async (kind, flags) => (await import('../commands/chart.js')).chart(context(), kind, flags));
  withRun(
    command(
      'report',
      'write up the run: the verdict, the evidence, the cost',
      'report',
      'report --out report.html --lang ko',
    ),
  )
    .addOption(new Option('--format <format>', "default: by --out's ending, else md").choices(['md', 'html', 'json']))
    .option('--out <file>', 'write it to this file')
    .addOption(new Option('--lang <language>').choices(['en', 'ko']).default('en'))
    .action(async (flags) => (await import('../commands/report.js')).report(context(flags.run), flags));
}
