import * as parse from '../arguments.js';
import type { Table } from './table.js';

export function declareServe({ program, command, context }: Table): void {
  program.commandsGroup('Serve:');
  command('worker', 'run the jobs of runs on a cluster', 'worker --temporal 10.0.0.5:7233 -j 4 --label gpu')
    .requiredOption('--temporal <host:port>', 'the Temporal server', parse.address)
    .option('-j, --jobs <n>', 'jobs at once (default: 1)', parse.count)
    .option('--label <label>', 'also take the jobs that ask for this with "on"; repeatable', parse.identifiers)
    .option('--name <name>', "what status calls it (default: the host's name)", parse.identifier)
    .option('--files <dir>', 'a folder with the files that a plan\'s "copy" and "link" name')
    .action(async (flags) => (await import('../commands/worker.js')).worker(context(), flags));
}
