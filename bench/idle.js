import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, tallies } from '../test/driver.js';
import { inRepoOf, verify } from './harness/repository.js';
import { idsOf } from './harness/shapes.js';
import { figure, under } from './harness/table.js';
import { requireLanded, whileRunning } from './harness/timed.js';
import { shareOfCore } from './harness/usage.js';

export const settings = { agents: 8, seconds: 30, rounds: 3 };

/** It uses no CPU until its `sleep` is ended, and then does its task. */
const quiet = `sleep 3600 & ${tallies('sleeping', '$!')}; wait; echo done > $ASHORE_TASK.txt`;

async function measure(repo, { agents, seconds }) {
  const plan = { jobs: agents, verify, ...agent(quiet), tasks: idsOf(agents).map((id) => ({ id, prompt: 'Wait.' })) };
  repo.plan(plan);
  const engine = repo.start(['run']);
  await whileRunning(engine, () => repo.tally('sleeping').length === agents, 'every agent to start');
  // What follows the last start is not waiting yet.
  await sleep(1000);

  const percent = await shareOfCore(engine.pid, seconds);

  for (const pid of repo.tally('sleeping')) process.kill(Number(pid));
  const { exitCode, stderr } = await engine;
  assert.equal(exitCode, 0, stderr);
  await requireLanded(repo, plan);
  return { percent };
}

export async function run(sizes, compare) {
  const { percent } = (await compare({ ashore: () => inRepoOf(200, (repo) => measure(repo, sizes)) })).ashore;
  const work = `the engine and its supervisor, waiting on ${sizes.agents} quiet agents`;
  return [{ work, ashore: `${figure(percent)}% of a core`, target: under(1, '%', percent) }];
}
