import { type Command, InvalidArgumentError, Option } from 'commander';
import { count } from './arguments.js';

function address(text: string): string {
  if (!/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i.test(text))
    throw new InvalidArgumentError('Give a host and a port, such as 127.0.0.1:7233.');
  return text;
}

function seconds(text: string): number {
  const [, figure, unit] = /^(\d{1,4})([sm]?)$/.exec(text) ?? [];
  const span = Number(figure) * (unit === 'm' ? 60 : 1);
  if (!(span >= 3)) throw new InvalidArgumentError('Give a duration of 3s or more, such as 90s or 2m.');
  return span;
}

function word(text: string): string {
  if (!/^[\p{L}\p{M}\p{N}._-]{1,200}$/u.test(text))
    throw new InvalidArgumentError('It may hold only letters, digits, ".", "_" and "-".');
  return text;
}

const temporal = (description: string) => new Option('--temporal <host:port>', description).argParser(address);

const clusterOptions = () => [
  temporal("send the run's jobs to workers from now on, through this Temporal server"),
  new Option('--remote <git URL>', 'with --temporal: a repository that this machine and the workers can push to'),
  new Option(
    '--heartbeat <duration>',
    'with --temporal: the silence after which a worker is lost (default: 60s)',
  ).argParser(seconds),
  new Option('--local', "run the run's jobs on this machine again").conflicts(['temporal', 'remote', 'heartbeat']),
];

export function withCluster(command: Command): Command {
  for (const option of clusterOptions()) command.addOption(option);
  return command;
}

export const asWorker = (command: Command) =>
  command
    .addOption(temporal('the Temporal server').makeOptionMandatory())
    .option('-j, --jobs <n>', 'jobs at once (default: 1)', count)
    .option(
      '--label <label>',
      'also take the jobs that ask for this with "on"; repeatable',
      (text, all: string[] = []) => [...all, word(text)],
    )
    .option('--name <name>', "what status calls it (default: the host's name)", word)
    .option('--files <dir>', 'a folder with the files that a plan\'s "copy" and "link" name');
