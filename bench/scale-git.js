import { growthLines, variantsOf } from './harness/growth.js';
import { inRepoOf, sourceFile, verify } from './harness/repository.js';
import { shapes, tasksAs } from './harness/shapes.js';
import { timedRun } from './harness/timed.js';

export const settings = { tasks: [100, 1000], shapes, rounds: 1 };

/** Each task changes a file of its own, and the repository is the same at every size: only the plan grows. */
export async function run(sizes, compare) {
  const files = Math.max(...sizes.tasks) + 1;
  const changes = (id, index) => ({ run: `echo '// ${id}' >> ${sourceFile(index)}` });
  const measure = (shape, count) =>
    inRepoOf(files, (repo) => timedRun(repo, { verify, tasks: tasksAs(shape, count, changes) }));
  const medians = await compare({ 'one task': () => measure('chain', 1), ...variantsOf(sizes, measure) });

  // Start-up would inflate the smallest size, and so hide growth.
  const perTask = (shape, count) => {
    const [all, one] = [medians[`${shape} ${count}`], medians['one task']];
    return { ms: (all.ms - one.ms) / (count - 1), cpu: (all.cpu - one.cpu) / (count - 1) };
  };
  return growthLines('real git', sizes, perTask);
}
