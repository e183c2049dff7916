import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { until } from '../../test/driver.js';
import { cpuOfEndedChildren } from './usage.js';

/** Writes out what the preparation left in the page cache, which the first sync of the timed work would pay for. */
export const settle = (repo) => execa`sync --file-system ${repo.scratch}`;

/** The wall time and the CPU time, in ms, of the processes that `run` starts and waits for. */
export async function timed(run) {
  const cpu = cpuOfEndedChildren();
  const started = performance.now();
  await run();
  return { ms: performance.now() - started, cpu: cpuOfEndedChildren() - cpu };
}

/** For short commands, where what execa does around a process would count. */
export const node = ({ dir, env }, ...args) =>
  execFileSync(process.execPath, args, { cwd: dir, env, encoding: 'utf8' });

/** Times the command `ashore run` on a plan, start-up included, and checks that each task landed once. */
export async function timedRun(repo, plan) {
  repo.plan(plan);
  await settle(repo);
  const nodeArgs = ['--import', import.meta.resolve('./at-exit.js')];
  const began = performance.now();
  const { ms, cpu } = await timed(() => repo.start(['run'], { nodeArgs, reject: true }));
  await until(() => repo.processes().length === 0, 'the worktrees to be deleted');
  const whole = performance.now() - began;
  await requireLanded(repo, plan);
  const left = JSON.parse(readFileSync(join(repo.scratch, 'usage.json'), 'utf8'));
  return { ms, cpu: cpu + left.cpu, memory: left.memory, whole };
}

export async function requireLanded(repo, { tasks }) {
  assert.deepEqual((await repo.landedOn()).sort(), tasks.map(({ id }) => id).sort(), 'Not every task landed once.');
}

/** Waits for a condition and gives its value, unless the engine ends first. */
export const whileRunning = (engine, condition, what) =>
  until(async () => {
    if (engine.exitCode === null && engine.signalCode === null) return condition();
    throw new Error(`The engine ended while we waited for ${what}.\n${(await engine).stderr}`);
  }, what);
