import { expect, test } from '@jest/globals';
import { repoWith } from '../driver.js';

test('the demo kills a real engine, resumes, and shows that nothing ran twice', async () => {
  const repo = await repoWith();
  const { exitCode, stdout, stderr } = await repo.start(['demo', '--json'], { env: { TMPDIR: repo.scratch } });
  expect(exitCode).toBe(0);
  expect(stderr).toContain('The executor is scripted');
  expect(stderr).toContain('after attempt 2: A discount over 100% gives a negative price');
  expect(stderr).toContain('The run is now interrupted');
  const { state, killedBy, evidence } = JSON.parse(stdout);
  expect([state, killedBy]).toEqual(['done', 'SIGKILL']);
  expect(evidence.map(({ starts, commits }) => [starts, commits])).toEqual([
    [1, 1],
    [3, 1],
    [1, 1],
  ]);
});
