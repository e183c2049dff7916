import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { requireTask } from '../../engine/unknown-task.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { isAtRest, taskStanding } from './summary.js';

const main = fileURLToPath(new URL('../../bin/ashore.cjs', import.meta.url));

/**
 * In the background, so that the work is checked and landed even if the host goes away. It starts no task but this
 * one and those that it needs. It gives the engine's log, or nothing if another engine came first.
 */
async function startEngine({ repo, plan }: Context, task: string): Promise<string | undefined> {
  const args = [
    '-C',
    repo,
    ...(plan === undefined ? [] : ['-f', plan]),
    'run',
    '--detach',
    '--json',
    `--until=${task}`,
  ];
  const { exitCode, stdout } = await execaNode(main, args, { stdin: 'ignore', ipc: false, reject: false });
  if (exitCode === exitCodes.busy) return undefined;
  const { error, log } = JSON.parse(stdout);
  if (error) throw new Refusal(error.kind, error.message, error.remedy);
  return log;
}

/** Sees that an engine is at work on the task, and tells where it stands once it rests or the time is up. */
export async function startEngineFor(context: Context, id: string, deadline: number, signal: AbortSignal) {
  let log: string | undefined;
  for (;;) {
    const status = await (await context.open()).status();
    const task = requireTask(status, id);
    const isLive = status.state === 'running';
    // The engine that landed the last task has still to check the final tip.
    const isEnding = isLive && status.tasks.every(({ state }) => state === 'landed' || state === 'skipped');
    if (!isLive && !isAtRest(task) && log === undefined) log = await startEngine(context, id);
    else if ((isAtRest(task) && !isEnding) || !isLive || Date.now() >= deadline) {
      const run = { state: status.state, reason: status.reason, log: isLive || isAtRest(task) ? undefined : log };
      return { ...taskStanding(task), run };
    } else await sleep(250, undefined, { signal });
  }
}
