import { afterEach, expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';
import { closeGitHubs, gitHubFor } from '../delivery/github.js';

afterEach(closeGitHubs);

test('under deliver: pr, a task cannot be claimed while the pull request that it needs is open', async () => {
  const repo = await repoWith({ notes: 'one\n' });
  await (await gitHubFor(repo)).host('shop');
  const manual = (id, more) => ({ id, agent: 'manual', prompt: 'Do it.', ...more });
  const run = await repo.run({ deliver: 'pr', tasks: [touches('a'), manual('b', { needs: 'a' }), manual('c')] });
  expect(run.task('b').waiting.kind).toBe('delivery');
  expect((await repo.ashore('claim', 'b')).stderr).toContain('has yet to come back from the base');
  expect((await repo.ashore('claim', 'c')).exitCode).toBe(0);
});
