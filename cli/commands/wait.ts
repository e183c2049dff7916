import { outcomeOf } from '../../engine/read/outcome.js';
import type { Context } from '../context.js';
import { abortOnSignals, exitCodes } from '../exit.js';
import { statusView } from '../views/status.js';

export const stillRunning = 'The engine goes on. Stop it: ashore stop\n';

export async function wait(context: Context, task: string | undefined): Promise<void> {
  const signal = abortOnSignals();
  const status = await (await context.open({ signal })).wait(task);
  const isLeft = signal.aborted && status.state === 'running';
  context.printResult(status, () => `${isLeft ? stillRunning : ''}${statusView(status)}`);
  process.exitCode = exitCodes[outcomeOf(status, task)];
}
