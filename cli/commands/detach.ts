import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Run } from '../../engine/run.js';
import type { Context } from '../context.js';

/** Starts this same command again in the background, and returns once it owns the run or has been refused. */
export async function detach(context: Context, run: Run): Promise<void> {
  const log = join(dirname(run.folder), '.logs', `${run.name}.log`);
  mkdirSync(dirname(log), { recursive: true });
  const file = openSync(log, 'a');
  const before = readFileSync(log).length;
  const args = process.argv.slice(1).filter((arg) => arg !== '--detach' && arg !== '--json');
  const child = spawn(process.execPath, args, { detached: true, stdio: ['ignore', file, file, 'ipc'] });
  closeSync(file);

  const exit = await new Promise<number | undefined>((resolve) => {
    child.once('message', () => resolve(undefined)).once('exit', (code) => resolve(code ?? 1));
  });
  if (exit === undefined) {
    if (child.connected) child.disconnect();
    child.unref();
    const words = `${run.name} is running in the background, as process ${child.pid}. Its log is ${log}`;
    return context.answer(
      { ...(await run.status()), pid: child.pid, log },
      () => `${words}\nWatch it: ashore status    Stop it: ashore stop`,
    );
  }
  const said = readFileSync(log).subarray(before).toString();
  process.stderr.write(said);
  if (context.json)
    context.answer(
      { error: { kind: exit === 4 ? 'busy' : 'environment', message: said.trim(), remedy: '' } },
      () => '',
    );
  process.exitCode = exit;
}

/** In the background engine: tells the command that started it that the run is under way. */
export function reportToStarter(run: Run): void {
  if (!process.send) return;
  process.channel?.unref();
  const statuses = run.subscribe(() => {
    statuses.unsubscribe();
    if (process.connected) process.send?.('running', undefined, {}, () => {});
  });
}
