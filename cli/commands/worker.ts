import { runWorker, type WorkerOptions } from '../../engine/cluster/worker.js';
import type { Context } from '../context.js';
import { interruptible } from '../exit.js';
import { counted, oneLine } from '../text.js';

type WorkerFlags = Pick<WorkerOptions, 'temporal' | 'jobs' | 'name' | 'files'> & { label?: string[] };

export async function worker(context: Context, { label: labels = [], jobs = 1, ...flags }: WorkerFlags): Promise<void> {
  const say = (line: string) => context.textStream.write(`${new Date().toISOString()} ${oneLine(line)}\n`);
  const onReady: WorkerOptions['onReady'] = ({ name, home }) => {
    const labelled = labels.length > 0 ? `, also those for ${labels.join(', ')}` : '';
    const text = `${oneLine(name)} takes ${counted(jobs, 'job')} at a time from ${flags.temporal}${labelled}. Its folder is ${home}`;
    context.printResult({ name, home, jobs, labels, pid: process.pid }, () => text);
  };
  await interruptible((signal) => runWorker({ ...flags, jobs, labels, signal, say, onReady }));
}
