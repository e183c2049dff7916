import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { requireTask } from '../../engine/unknown-task.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { isAtRest, taskSummary } from './summary.js';

const main = fileURLToPath(new URL('../../bin/ashore.cjs', import.meta.url));

/**
 * Starts a background engine for the task and its dependencies, so that the work lands even if the host exits. Returns
 * the path of the engine's log, or undefined if another engine got there first.
 */
async function startEngine({ repo, plan }: Context, task: string): Promise<string | undefined> {
  const planFlag = plan === undefined ? [] : ['-f', plan];
  const args = ['-C', repo, ...planFlag, 'run', '--detach', '--json', `--until=${task}`];
  const { exitCode, stdout } = await execaNode(main, args, { stdin: 'ignore', ipc: false, reject: false });
  if (exitCode === exitCodes.busy) return undefined;
  const { error, log } = JSON.parse(stdout);
  if (error) throw new Refusal(error.kind, error.message, error.remedy);
  return log;
}

/** Makes sure that an engine is working on the task, and summarises it once it is at rest or the time is up. */
export async function awaitTask(context: Context, id: string, deadline: number, signal: AbortSignal) {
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
      return { ...taskSummary(task), run };
    } else await sleep(250, undefined, { signal });
  }
}
