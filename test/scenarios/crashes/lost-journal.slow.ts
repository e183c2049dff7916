import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { repoWith, touches, until } from '../../driver.js';
import { checkpointOf, journalOf } from './wreckage.js';

test('a worktree that a lost journal had prepared does not undo what has come onto the branch since', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a')] });
  await until(async () => (await repo.ashore('step', '--json')).json.tasks[0].state === 'executing');
  for (const file of [journalOf(repo), checkpointOf(repo)]) rmSync(file);
  await repo.commit({ mine: 'by hand\n' });
  await repo.git('branch', '--force', 'ashore/work', 'main');

  const run = await repo.run();
  expect([run.states(), await repo.filesOn('ashore/work')]).toEqual([['landed'], ['a', 'mine']]);
});
