import { expect, test } from '@jest/globals';
import { repoWith, tallies, waitsAt } from '../../driver.js';
import { awaitsLanding, follow, meets, outcomesOf } from './scripts.js';

const seen = "$(ls | tr -d '\\n')";

/** It begins from the base as all the others do, and ends once `after` has landed. */
const late = (id, after, of) => ({ id, run: `${meets(of)}; ${after ? awaitsLanding(after) : 'true'}; touch ${id}` });

test('while checks pass, a task whose base has moved is checked once; after a failure, on its own base first', async () => {
  const repo = await repoWith();
  const tasks = [late('a', null, 4), late('b', 'a', 4), late('c', 'b', 4)];
  tasks.push({ id: 'd', run: `${meets(4)}; ${waitsAt('d')}; touch d` });
  repo.plan({ verify: `${tallies('checked', `on ${seen}`)}; test ! -e c`, tasks });
  const engine = repo.start();
  await repo.reached('d');
  await follow(repo).cameTo('task', 'c', 'blocked');
  repo.open('d');

  const run = await repo.finish(engine);
  expect(outcomesOf(run)).toEqual({ a: 'landed', b: 'landed', c: 'verify-failed', d: 'landed' });
  // After the failure comes a look at the tip, to see whose fault it was.
  expect(repo.tally('checked')).toEqual(['on ', 'on a', 'on ab', 'on abc', 'on ab', 'on d', 'on abd']);
});

test('an unchecked candidate whose check hangs leaves the queue, and those behind it land', async () => {
  const repo = await repoWith();
  const tasks = [late('a', null, 3), late('h', 'a', 3), { id: 'z', run: `${meets(3)}; ${waitsAt('z')}; touch z` }];
  repo.plan({ verify: `test ! -e h || { ${waitsAt('hang')}; }`, tasks });
  const engine = repo.start();
  await repo.reached('hang');
  repo.open('z');
  await follow(repo).cameTo('task', 'z', 'landed');
  expect(await repo.landedOn()).toEqual(['a', 'z']);

  repo.open('hang');
  const run = await repo.finish(engine);
  expect(await repo.landedOn()).toEqual(['a', 'z', 'h']);
  expect(run.task('h').attempts).toBe(1);
});
