import { atMost, duration, timeBeside, whole } from './harness/table.js';
import { withAshore, withLoop } from './harness/trivial.js';

export const settings = { tasks: 40, files: 20_000, jobs: 4, rounds: 3 };

export async function run(sizes, compare) {
  const { ashore, loop } = await compare({ ashore: () => withAshore(sizes), loop: () => withLoop(sizes) });
  const work = `${sizes.tasks} trivial tasks, ${whole(sizes.files)} files`;
  return [
    timeBeside(work, ashore, 'the shell loop', loop, atMost(0.15)),
    {
      work: 'the same, until its worktrees are deleted in the background',
      ashore: duration(ashore.whole),
      ratio: ashore.whole / loop.ms,
    },
  ];
}
