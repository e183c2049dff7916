import assert from 'node:assert/strict';
import pLimit from 'p-limit';

export const stepsEach = 10;

let stepsRun = 0;

/** The work of one step, which is none. */
export async function step() {
  stepsRun++;
  return 1;
}

/** After a warm-up, times `runOne` for each machine. It gives the sum of its steps' results once all is durable. */
export async function timeMachines({ warmUp, machines, atOnce }, runOne, cpuElsewhere = () => 0) {
  async function runAll(name, length) {
    const limit = pLimit(atOnce);
    const sums = Array.from({ length }, (_, index) => limit(runOne, `${name}-${index}`));
    assert.deepEqual(await Promise.all(sums), Array(length).fill(stepsEach));
  }
  await runAll('warm-up', warmUp);

  const [elsewhere, cpuBefore, started] = [cpuElsewhere(), process.cpuUsage(), performance.now()];
  await runAll('timed', machines);
  const [ms, { user, system }] = [performance.now() - started, process.cpuUsage(cpuBefore)];
  assert.equal(stepsRun, (warmUp + machines) * stepsEach);
  return { ms, cpu: (user + system) / 1000 + cpuElsewhere() - elsewhere };
}
