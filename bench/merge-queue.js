// Lands eight independent tasks under one check that sleeps five seconds, and prints how long that took.
import { cpus, loadavg } from 'node:os';
import { removeRepos, repoWith, tallies, touches } from '../test/driver.js';

const checkSeconds = 5;
const tasks = Array.from({ length: 8 }, (_, index) => touches(`task-${index + 1}`));

try {
  const repo = await repoWith();
  const loadBefore = loadavg()[0];
  const started = Date.now();
  const run = await repo.run({ jobs: 8, verify: `${tallies('checks', 'ran')}; sleep ${checkSeconds}`, tasks });
  const ended = Date.now();
  if (run.exitCode !== 0) throw new Error(`The run ended as ${run.state}.\n${run.stderr}`);

  const events = (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  const basePassed = Date.parse(events.find(({ path }) => path === 'starting.branching').at);
  const afterBase = (ended - basePassed) / 1000;
  console.log(`${tasks.length} tasks landed in ${((ended - started) / 1000).toFixed(1)} s`);
  console.log(
    `after the check of the base: ${afterBase.toFixed(1)} s, or ${(afterBase / checkSeconds).toFixed(1)} checks' time`,
  );
  console.log(`checks run: ${repo.tally('checks').length}`);
  console.log(`load: ${loadBefore.toFixed(1)} before, ${loadavg()[0].toFixed(1)} after, on ${cpus().length} cores`);
} finally {
  await removeRepos();
}
