import { expect, test } from '@jest/globals';
import { repoWith } from '../driver.js';

test('the demo kills a real engine, resumes, and shows that nothing ran twice and that a cheat did not land', async () => {
  const repo = await repoWith();
  const { exitCode, stdout, stderr } = await repo.start(['demo', '--json'], { env: { TMPDIR: repo.scratch } });
  expect(exitCode).toBe(0);
  expect(stderr).toContain('The executor is scripted');
  expect(stderr).toContain('after attempt 2: A discount over 100% gives a negative price');
  expect(stderr).toContain('The run is now interrupted');
  const { state, killedBy, evidence, cheat, project } = JSON.parse(stdout);
  expect([state, killedBy]).toEqual(['done', 'SIGKILL']);
  expect(evidence.map(({ starts, commits }) => [starts, commits])).toEqual([
    [1, 1],
    [3, 1],
    [3, 1],
  ]);

  expect(stderr).toContain(
    'receipt  executing.remediating  after attempt 2: the change passes only with its own edits',
  );
  expect(stderr).toContain('+  assert.ok(format(1250));');
  expect(stderr).toContain('The cheat did not land');
  const testAt = (commit) => repo.sh(`git -C '${project}' show ${commit}:money.test.js`);
  expect(await testAt(cheat.commit)).toContain('assert.ok(format(1250))');
  expect(await testAt('ashore/shop')).toBe(await testAt('main'));
});
