import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Run } from '../engine/run.js';
import { Refusal } from '../plan/refusal.js';
import type { Context } from './context.js';

/** The background engine's one message to its parent process. */
type Report = 'running' | Pick<Refusal, 'kind' | 'message' | 'remedy' | 'problems'>;

/** Starts ashore with these arguments in the background, and returns once it owns the run or has been refused. */
export async function startInBackground(run: Run, args: string[]): Promise<{ pid: number | undefined; log: string }> {
  // Refuse a bad run here if possible, before a log is created for it.
  await run.preview({ fresh: args.includes('--fresh') });
  const log = join(dirname(run.folder), '.logs', `${run.name}.log`);
  mkdirSync(dirname(log), { recursive: true });
  const file = openSync(log, 'a');
  const child = spawn(process.execPath, [...process.argv.slice(1, 2), ...args], {
    detached: true,
    stdio: ['ignore', file, file, 'ipc'],
  });
  closeSync(file);

  const report = await new Promise<Report | undefined>((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('disconnect', () => resolve(undefined));
  });
  if (child.connected) child.disconnect();
  child.unref();
  if (!report) throw new Refusal('environment', 'The background engine ended before it began.', `See its log: ${log}`);
  if (report !== 'running') throw new Refusal(report.kind, report.message, report.remedy, report.problems);
  return { pid: child.pid, log };
}

/** Starts this same command again in the background. */
export async function detach(context: Context, run: Run): Promise<void> {
  const args = process.argv.slice(2).filter((arg) => arg !== '--detach' && arg !== '--json');
  const { pid, log } = await startInBackground(run, args);
  const words = `${run.name} is running in the background, as process ${pid}. Its log is ${log}`;
  const result = { ...(await run.status()), pid, log };
  context.printResult(result, () => `${words}\nWatch it: ashore status    Stop it: ashore stop`);
}

/** Does nothing unless this is a background engine whose parent is still waiting. */
export function tellParent(report: Report): void {
  if (process.connected) process.send?.(report, undefined, {}, () => {});
}

/** In a background engine, tells the parent once the run is under way. */
export function tellParentWhenRunning(run: Run): void {
  if (!process.send) return;
  process.channel?.unref();
  const statuses = run.subscribe(() => {
    statuses.unsubscribe();
    tellParent('running');
  });
}
