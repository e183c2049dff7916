import { Option } from 'commander';
import * as parse from '../arguments.js';
import { exitCodes, type Table, withPage } from './table.js';

const runCommands = () => import('../commands/run.js');

export function declareAdvance({ program, command, context, decide }: Table): void {
  program.commandsGroup('Advance:');
  withPage(
    command(
      'run',
      'start the run, or resume it',
      'run',
      'run -j 8 --detach',
      'run --budget 20 --stop-at 07:00',
      'run --watch',
      'run --until checkout',
      'run --dry-run',
      'run -f tasks.md --agent claude',
    ),
  )
    .option('--agent <agent>', "the plan's default agent, for this call")
    .option('-j, --jobs <n>', 'executors at once, for this call', parse.count)
    .option('--until <task>', 'start only this task and those that it needs')
    .option('--budget <usd>', 'start no agent once the run has spent this much, for this call', parse.dollars)
    .option('--stop-at <time>', 'start no agent after this time, such as 07:00', parse.clockTime)
    .addOption(
      new Option('--watch', 'stay up until stopped, and follow the base, the source and pull requests').conflicts(
        'until',
      ),
    )
    .option('--detach', 'go on in the background')
    .option('--dry-run', 'show what would happen, and change nothing')
    .option('--fresh', 'archive the stored run and its branch, and start anew')
    .option('--inspect', 'serve the inspector while it runs')
    .option(
      '--temporal <host:port>',
      "send the run's jobs to workers from now on, through this Temporal server",
      parse.address,
    )
    .option('--remote <git URL>', 'with --temporal: a repository that this machine and the workers can push to')
    .option(
      '--heartbeat <duration>',
      'with --temporal: the silence after which a worker is lost (default: 60s)',
      parse.seconds,
    )
    .addOption(
      new Option('--local', "run the run's jobs on this machine again").conflicts(['temporal', 'remote', 'heartbeat']),
    )
    .addHelpText('after', exitCodes)
    .action(async (flags) => (await runCommands()).run(context(), flags));
  command(
    'do <prompt...>',
    "add one task with the plan's defaults, run it, and wait for it",
    'do "Add a cart that keeps its lines in localStorage."',
    'do --agent codex "Fix the flaky checkout test."',
  )
    .option('--agent <agent>', "this task's agent")
    .addHelpText('after', exitCodes)
    .action(async (words, { agent }) => (await runCommands()).doTask(context(), words.join(' '), agent));
  command('wait [task]', 'wait for a live engine, or for one task, and exit as run would', 'wait', 'wait checkout')
    .addHelpText('after', exitCodes)
    .action(async (task) => (await import('../commands/wait.js')).wait(context(), task));
  command('step [task]', 'advance one task by one state', 'step', 'step cart')
    .option('--agent <agent>', "the plan's default agent, for this call")
    .action(async (task, { agent }) => (await runCommands()).step(context(), task, agent));
  command('stop', 'stop the engine and its jobs, and keep their work', 'stop')
    .option('--note <text>', 'why, for the record')
    .action(({ note }) => decide({ type: 'stop', why: note }));
}
