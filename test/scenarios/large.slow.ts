import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches } from '../driver.js';
import { meets, told } from './acceptance/scripts.js';

test("a finished task's machines leave the checkpoint, and its story stays whole", async () => {
  const repo = await repoWith();
  const tasks = [touches('a'), touches('b', { needs: 'a' }), touches('c', { needs: 'b' })];
  await repo.run({ verify: tallies('checks', 'ran'), tasks });

  const { records } = JSON.parse(readFileSync(join(repo.stateOf(), 'snapshots.json'), 'utf8'));
  const landings = records.filter(({ id }) => id.startsWith('landing/')).map(({ id }) => id.split('/')[1]);
  expect(landings).toEqual(['c']);
  expect(await told(repo, 'a', 'check')).toHaveLength(1);
  expect(repo.tally('checks')).toHaveLength(4);
});

test('in a repository whose worktrees are costly, jobs that take time still get all their seats', async () => {
  const long = 'x'.repeat(200);
  const repo = await repoWith(Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`many/${long}${n}`, ''])));
  const tasks = ['a', 'b', 'c', 'd'].map((id) => ({ id, run: `${meets(4)}; touch ${id}` }));
  expect((await repo.run({ verify: 'true', tasks })).states()).toEqual(Array(4).fill('landed'));
});
