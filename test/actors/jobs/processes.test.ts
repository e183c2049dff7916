import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { expect, jest, test } from '@jest/globals';
import { endProcesses, jobProcesses } from '../../../dist/actors/jobs/processes.js';
import { until } from '../../driver.js';

test('a parent is ended before its child, in whatever order they are listed', async () => {
  const mark = randomUUID();
  const env = { PATH: process.env.PATH, ASHORE_JOB: mark };
  const shell = spawn('sh', ['-c', 'sh -c "sleep 600; true"; true'], { env, stdio: 'ignore' });
  const find = jobProcesses(mark);
  await until(() => find().some(({ program }) => program === 'sleep'));
  const sleeper = find().find(({ program }) => program === 'sleep');
  const family = [shell.pid, sleeper.parent, sleeper.pid];

  const kill = jest.spyOn(process, 'kill');
  await endProcesses(() => find().sort((a, b) => family.indexOf(b.pid) - family.indexOf(a.pid)));
  expect(kill.mock.calls).toEqual(family.map((pid) => [pid, 'SIGTERM']));
  expect(find()).toEqual([]);
});
