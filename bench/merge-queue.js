import { tallies, touches } from '../test/driver.js';
import { inRepoOf } from './harness/repository.js';
import { idsOf } from './harness/shapes.js';
import { duration } from './harness/table.js';
import { timedRun } from './harness/timed.js';

export const settings = { tasks: 8, seconds: 5, rounds: 1 };

/** Lands independent tasks all at once under one slow check. */
async function measure(repo, { tasks, seconds }) {
  const verify = `${tallies('checks', 'ran')}; sleep ${seconds}`;
  await timedRun(repo, { jobs: tasks, verify, tasks: idsOf(tasks).map((id) => touches(id)) });
  const events = (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  const basePassed = events.find(({ path }) => path === 'starting.branching');
  return { ms: Date.parse(events.at(-1).at) - Date.parse(basePassed.at), checks: repo.tally('checks').length };
}

export async function run(sizes, compare) {
  const { ms, checks } = (await compare({ ashore: () => inRepoOf(1, (repo) => measure(repo, sizes)) })).ashore;
  const oneByOne = sizes.tasks * sizes.seconds * 1000;
  return [
    {
      work: `${sizes.tasks} tasks under a check of ${sizes.seconds} s, from the check of the base on`,
      ashore: `${duration(ms)} (${checks} checks in all)`,
      beside: `one check a task, one by one: ${duration(oneByOne)}`,
      ratio: ms / oneByOne,
    },
  ];
}
