import { expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';
import { author, kept, passes, reader } from './cast.js';

test('a rejection with a note is a finding, one without blocks, and an approval is bound to its commit', async () => {
  const repo = await repoWith();
  const tasks = [{ id: 'a', prompt: 'Write a' }, touches('b')];
  const waiting = await repo.run({ agent: 'author', agents: { author }, approve: true, tasks });
  expect([waiting.exitCode, waiting.task('a').path, waiting.task('a').waiting.kind]).toEqual([
    3,
    'accepting.approving',
    'approval',
  ]);

  await repo.ashore('reject', 'a', '--note', 'Keep the old API.');
  await repo.ashore('reject', 'b');
  const again = await repo.run();
  expect(again.task('b').reason.kind).toBe('rejected');
  expect(again.task('a')).toMatchObject({ path: 'accepting.approving', attempts: 2 });
  expect(kept(repo, 'brief-a')).toContain('Keep the old API.');

  expect((await repo.ashore('approve', 'a', '--commit', waiting.task('a').work)).exitCode).toBe(2);
  expect((await repo.ashore('approve', 'a', '--commit', again.task('a').work)).exitCode).toBe(0);
  expect(await repo.landedOn()).toEqual([]);
  expect((await repo.run()).task('a').state).toBe('landed');
});

test('a clean move onto a newer tip keeps a review and an approval, and a change to the code ends both', async () => {
  const repo = await repoWith({ shared: 'base\n' });
  const agents = { judge: reader('judge', passes) };
  const tasks = [
    { id: 'first', run: 'echo first >> shared' },
    touches('moved'),
    { id: 'changed', run: 'echo changed >> shared' },
  ];
  await repo.run({ agents, review: 'judge', approve: true, tasks });
  for (const { id } of tasks) await repo.ashore('approve', id);
  const run = await repo.run();
  expect(run.tasks.map(({ path }) => path)).toEqual(['landed', 'landed', 'accepting.approving']);
  expect(tasks.map(({ id }) => repo.tally(`judge-${id}`).length)).toEqual([1, 1, 2]);
});
