import assert from 'node:assert/strict';
import { agent } from '../../driver.js';

// Two runs whose state would grow with the square of their size, if every snapshot and job were kept as it is.

/** An agent's task that fails, and is retried this often, each time with a short note. */
export async function retried(repo, retries, more = '') {
  repo.plan({ ...agent('echo no luck; exit 1'), attempts: 1, tasks: [{ id: 't', prompt: 'Make it work.' }] });
  let run = await repo.run();
  for (let count = 1; count <= retries; count++) {
    await repo.ashore('retry', 't', '--note', `Try ${count}: look at the parser once more.${more}`);
    run = await repo.run();
  }
  assert.deepEqual([run.states(), run.task('t').attempts], [['blocked'], retries + 1]);
}

/** Tasks that change one file, so that each runs the checks of all before it. */
export async function sharingOneFile(repo, count) {
  const tasks = Array.from({ length: count }, (_, index) => ({
    id: `t${index}`,
    run: `echo line-${index} >> shared`,
    verify: `grep -x line-${index} shared`,
    needs: index > 0 ? [`t${index - 1}`] : [],
  }));
  const run = await repo.run({ tasks });
  assert.deepEqual(run.states(), Array(count).fill('landed'));
}

/** The room that a path in the run's folder takes on the disk. */
export const bytesOf = async (repo, path = '.') =>
  1024 * Number.parseInt((await repo.exec('du', ['-sk', path], { cwd: repo.stateOf() })).stdout, 10);
