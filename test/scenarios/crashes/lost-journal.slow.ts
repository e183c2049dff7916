import { rmSync, statSync, truncateSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { identify } from '../../../dist/actors/jobs/processes.js';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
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

test('a journal that was cut short is known for damage, so no task is paid for or lands twice', async () => {
  const repo = await repoWith();
  const tasks = [
    { id: 'a', prompt: 'Go' },
    { id: 'b', needs: 'a', run: `${waitsAt('b')}; touch b` },
  ];
  repo.plan({ ...agent(`${tallies('paid')}; touch a`), verify: 'true', tasks });
  const engine = repo.start();
  await repo.reached('b');
  await repo.kill(engine);
  repo.open('b');
  truncateSync(journalOf(repo), Math.floor(statSync(journalOf(repo)).size / 3));
  expect((await repo.status()).warnings.join()).toContain('damaged');

  const { settled } = (await repo.ashore('reconcile', '--json')).json;
  expect(settled).toContainEqual({ task: 'a', message: expect.stringContaining('so it has landed') });
  expect(await repo.run()).toMatchObject({
    state: 'done',
    warnings: [expect.stringContaining('more may have been spent')],
  });
  expect([await repo.landedOn(), repo.tally('paid')]).toEqual([['a', 'b'], ['a']]);
});

test('the agent of a sync that only a lost journal knew of is stopped, and its work is kept', async () => {
  const repo = await repoWith();
  const repair = `echo half > repaired; ${waitsAt('sync')}`;
  await repo.run({ ...agent(repair), verify: 'true', tasks: [{ id: 'a', run: 'echo ours > both' }] });
  await repo.commit({ both: 'theirs\n' });
  const engine = repo.start(['sync']);
  const pid = await repo.reached('sync');
  await repo.kill(engine);
  for (const file of [journalOf(repo), checkpointOf(repo)]) rmSync(file);
  expect(identify(pid)).toBeDefined();

  await repo.ashore('reconcile');
  expect(identify(pid)).toBeUndefined();
  expect(await repo.git('log', '--glob=refs/ashore', '--format=%h', '--', 'repaired')).not.toBe('');
});
