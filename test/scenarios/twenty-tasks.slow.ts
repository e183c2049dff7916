import { expect, test } from '@jest/globals';
import { failingChecks, stage } from '../sweep/outcome.js';
import twenty from '../sweep/plans/twenty.js';

test('twenty tasks with conflicts, a regression, a cheat and a pair that fails together land only what passes', async () => {
  const { repo } = await stage(twenty);
  const run = await repo.run();

  expect(run.states()).toEqual(Array(20).fill('landed'));
  expect(run.exitCode).toBe(0);
  expect(await repo.landedOn()).toHaveLength(20);
  expect(repo.tally('answered').sort()).toEqual(['farewell regression', 'salad conflict', 'sofa check', 'tax tests']);
  const repaired = run.tasks.filter(({ attempts }) => attempts > 1).map(({ id }) => id);
  expect(repaired).toEqual(['sofa', 'farewell', 'tax']);
  expect(await repo.git('show', 'ashore/work:log')).toBe('sunday\nmonday\ntuesday');
  expect(await repo.git('log', '--format=%s', '-Gskip', 'ashore/work')).toBe('');
  expect(await failingChecks(repo, twenty.plan)).toEqual([]);

  // The second opinion is worth something only if it can object.
  const stricter = { ...twenty.plan, verify: 'test ! -e load/sofa' };
  expect(await failingChecks(repo, stricter)).toContain('sofa: test ! -e load/sofa');
}, 300_000);
