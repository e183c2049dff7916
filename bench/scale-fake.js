import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { touches } from '../test/driver.js';
import { growthLines, variantsOf } from './harness/growth.js';
import { inRepoOf, verify } from './harness/repository.js';
import { shapes, tasksAs } from './harness/shapes.js';
import { megabytes, under, whole } from './harness/table.js';
import { settle } from './harness/timed.js';

export const settings = { tasks: [100, 1000, 10_000], shapes, warmUp: 100, rounds: 3 };

const child = fileURLToPath(new URL('./harness/scale-child.js', import.meta.url));

const planOf = (shape, count) => ({ verify, tasks: tasksAs(shape, count, (id) => touches(id)) });

export async function run(sizes, compare) {
  const measure = (shape, count) =>
    inRepoOf(1, async (repo) => {
      repo.plan(planOf(shape, count));
      repo.write({ 'warm-up.yaml': stringify(planOf(shape, sizes.warmUp)) });
      await settle(repo);
      const { outcome, figures } = JSON.parse((await repo.exec(process.execPath, [child])).stdout);
      const { checks, ...rest } = outcome;
      assert.deepEqual(rest, { state: 'done', landed: count, executors: count, landings: count });
      assert.ok(checks >= count, 'Fewer checks ran than tasks landed.');
      return figures;
    });
  const medians = await compare(variantsOf(sizes, measure));

  const perTask = (shape, count) => {
    const { ms, cpu } = medians[`${shape} ${count}`];
    return { ms: ms / count, cpu: cpu / count };
  };
  const most = sizes.tasks.at(-1);
  const memoryLines = sizes.shapes.map((shape) => {
    const { memory } = medians[`${shape} ${most}`];
    const work = `peak memory, fake effects, ${shape} of ${whole(most)}`;
    return { work, ashore: megabytes(memory), target: under(250, ' MB', memory / 1e6) };
  });
  return [...growthLines('fake effects', sizes, perTask), ...memoryLines];
}
