import { join } from 'node:path';
import { afterAll, expect, jest, test } from '@jest/globals';
import { call } from '../../../dist/actors/jobs/call-function.js';
import { readEnd } from '../../../dist/actors/jobs/folder.js';
import { identify } from '../../../dist/actors/jobs/processes.js';
import { supervise } from '../../../dist/actors/jobs/supervisor/supervise.js';
import { onTick } from '../../../dist/actors/jobs/supervisor/ticks.js';
import { repoWith, waitsAt } from '../../driver.js';

const realNow = performance.now.bind(performance);
let slept = 0;
jest.spyOn(performance, 'now').mockImplementation(() => realNow() + slept);
afterAll(() => jest.restoreAllMocks());

/** Moves the clock on by a night, as waking does on a Mac, and waits until the limits have been looked at. */
async function sleepThroughNight() {
  slept += 8 * 3600 * 1000;
  (
    await new Promise((resolve) => {
      const stop = onTick(() => resolve(stop));
    })
  )();
}

const jobIn = (repo, more) => ({ key: 'a/1', cwd: repo.dir, env: repo.env, timeout: 3600, idle: 600, ...more });

test("the machine's sleep counts against neither limit of a command", async () => {
  const repo = await repoWith();
  const folder = join(repo.scratch, 'job');
  const surroundings = { self: identify(process.pid), engineIsGone: () => false, isEnding: () => false };
  const ended = supervise(jobIn(repo, { command: waitsAt('night') }), folder, surroundings);
  await repo.reached('night');
  await sleepThroughNight();
  repo.open('night');
  await ended;
  expect(readEnd(folder)).toMatchObject({ how: 'exited', exit: 0 });
});

test("the machine's sleep does not count against the limit of a function", async () => {
  const repo = await repoWith();
  const end = await call({ call: sleepThroughNight }, jobIn(repo, { command: 'work' }), join(repo.scratch, 'job'));
  expect(end).toMatchObject({ how: 'exited', exit: 0 });
});
