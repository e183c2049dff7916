import { afterEach, expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';
import { closeGitHubs, gitHubFor } from './github.js';

afterEach(closeGitHubs);

async function takeBack(repo, task) {
  for (const args of [['revert', task], ['run'], ['skip', task], ['run']]) await repo.ashore(...args);
}

const propose = async (repo) => (await repo.ashore('finish', '--pr', '--json')).json;

test('a revert of work that a pull request has squashed gets a second one, or names its conflict', async () => {
  const repo = await repoWith({ notes: '' });
  const origin = await (await gitHubFor(repo)).host('shop');
  await repo.run({ tasks: [touches('a'), touches('b')] });
  await propose(repo);
  await origin.merge(origin.pulls[0]);
  await takeBack(repo, 'a');

  await origin.push('main', 'echo theirs > a');
  expect(await propose(repo)).toMatchObject({ state: 'blocked', arrivals: [{ conflicts: ['a'] }] });
  await origin.push('main', 'echo a > a');
  await repo.sh(`cd '${origin.bare}/hooks'; printf '#!/bin/sh\\nexit 1' > pre-receive; chmod +x pre-receive`);
  expect(await propose(repo)).toHaveProperty('error');
  await repo.sh(`rm '${origin.bare}/hooks/pre-receive'`);
  expect((await propose(repo)).state).toBe('open');
  await origin.merge(origin.pulls[1]);
  expect([(await propose(repo)).state, await origin.filesOn('main')]).toEqual(['finished', ['b', 'notes']]);
});

test("a revert goes out although the task's own pull request was squashed while no engine looked", async () => {
  const repo = await repoWith({ notes: '' });
  const origin = await (await gitHubFor(repo)).host('shop');
  await repo.run({ deliver: 'pr', tasks: [touches('a')] });
  await origin.merge(origin.pulls[0]);
  await takeBack(repo, 'a');
  expect((await propose(repo)).state).toBe('open');
  await origin.merge(origin.pulls[1]);
  expect(await origin.filesOn('main')).toEqual(['notes']);
});
