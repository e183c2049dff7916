import { expect, test } from '@jest/globals';
import { repoWith, tallies } from '../../driver.js';

test('a revert swaps the checks back, blocks its task, and lets it land again', async () => {
  const repo = await repoWith();
  const checks = (id, text) => `${tallies('checks', id)}; grep -qx ${text} price`;
  const first = await repo.run({
    verify: tallies('checks', 'plan'),
    tasks: [
      { id: 'old', run: 'echo 1 > price', verify: checks('old', 1) },
      {
        id: 'new',
        title: 'Raise it',
        needs: 'old',
        supersedes: 'old',
        run: 'echo 2 > price',
        verify: checks('new', 2),
      },
    ],
  });
  expect((await repo.ashore('revert', 'old')).stderr).toContain('landed tasks depend on it: new');
  const before = repo.tally('checks').length;
  expect((await repo.ashore('revert', 'new', '--note', 'Too dear.')).stdout).toContain('ashore run');

  const reverted = await repo.run();
  expect(reverted.exitCode).toBe(1);
  expect(reverted.task('new')).toMatchObject({ state: 'blocked', commit: null, reason: { kind: 'reverted' } });
  expect(repo.tally('checks').slice(before)).toEqual(['plan', 'old']);
  expect(await repo.git('log', '-1', '--format=%P%n%B', 'ashore/work')).toBe(
    `${first.task('new').commit}\nRevert "Raise it"\n\nAshore-Revert: new\nAshore-Hash: 1515de3cb9d6f1c3\nAshore-Run: work\n`,
  );
  expect(await repo.git('show', 'ashore/work:price')).toBe('1');

  await repo.ashore('retry', 'new');
  const again = await repo.run();
  expect([again.state, again.task('new').commit]).toEqual(['done', await repo.git('rev-parse', 'ashore/work')]);
  expect(await repo.git('show', 'ashore/work:price')).toBe('2');
});
