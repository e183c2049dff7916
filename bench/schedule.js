import assert from 'node:assert/strict';
import { tallies } from '../test/driver.js';
import { inRepoOf, verify } from './harness/repository.js';
import { idsOf } from './harness/shapes.js';
import { atMost, duration, timing } from './harness/table.js';
import { timedRun } from './harness/timed.js';

export const settings = { tasks: 32, jobs: 8, rounds: 3 };

const checkSeconds = 3;

/** 2, 5, 3, 6, 4, and again. */
const secondsOf = (index) => 2 + ((index * 3) % 5);

/** When the last executor ends, if each starts in the plan's order at the moment that a seat is free. */
function executorsEnd(tasks, jobs) {
  const seats = Array(jobs).fill(0);
  for (let index = 0; index < tasks; index++) seats[seats.indexOf(Math.min(...seats))] += secondsOf(index);
  return Math.max(...seats);
}

export async function run({ tasks, jobs }, compare) {
  const plan = {
    jobs,
    verify: `sleep ${checkSeconds} && ${verify} && ${tallies('checks', 'passed')}`,
    tasks: idsOf(tasks).map((id, index) => ({ id, run: `sleep ${secondsOf(index)} && echo ${id} > ${id}.txt` })),
  };
  const { ashore } = await compare({
    ashore: () =>
      inRepoOf(200, async (repo) => {
        const sample = await timedRun(repo, plan);
        const checks = repo.tally('checks').length;
        assert.ok(checks >= tasks, 'Fewer checks passed than tasks landed.');
        return { ...sample, checks };
      }),
  });

  const beside = (name, checks, target) => {
    const ms = (executorsEnd(tasks, jobs) + checks * checkSeconds) * 1000;
    const work = `${tasks} tasks of 2 to 6 s, \`jobs: ${jobs}\`, a check of ${checkSeconds} s`;
    return { work, ashore: timing(ashore), beside: `${name}: ${duration(ms)}`, ratio: ashore.ms / ms, target };
  };
  return [beside('the ideal schedule with its check of the base', 2, atMost(1.05)), beside('without that check', 1)];
}
