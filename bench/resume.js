import assert from 'node:assert/strict';
import { copyOf, halfOf, killedRun } from './harness/stored-run.js';
import { atMost, timeBeside, whole } from './harness/table.js';
import { node, settle, timed, whileRunning } from './harness/timed.js';
import { cpuOfTree } from './harness/usage.js';

export const settings = { tasks: 10_000, cache: '', rounds: 5 };

async function resume(killed, landed) {
  const repo = await copyOf(killed);
  try {
    await settle(repo);
    const started = Date.now();
    const engine = repo.start(['run']);
    const first = await whileRunning(engine, () => repo.tally('started')[0], 'an executor to start');
    const cpu = cpuOfTree(engine.pid);
    await repo.kill(engine);
    const { tasks } = await repo.status();
    assert.equal(tasks.filter(({ state }) => state === 'landed').length, landed, 'The run did not go on as it was.');
    return { ms: Number(first) - started, cpu };
  } finally {
    await repo.discard();
  }
}

export async function run({ tasks, cache }, compare) {
  const killed = await killedRun(tasks, cache);
  const { ashore, bare } = await compare({
    ashore: () => resume(killed, halfOf(tasks)),
    bare: () => timed(() => node(killed, '-e', '0')),
  });
  const work = `resuming a killed run of ${whole(tasks)} tasks, until an executor runs`;
  return [timeBeside(work, ashore, '`node -e 0`', bare, atMost(15))];
}
