import { expect, test } from '@jest/globals';
import { repoWith, tallies, waitsAt } from '../../driver.js';
import { asks, awaitsLanding, briefOf, follow, meets, outcomesOf, packetOf, scripted, titlesOf } from './scripts.js';

/** A check that waits at a gate named after the one-letter files that it sees, and fails on the names that match. */
const gated = (failsOn) =>
  `on=on-$(ls | grep -x . | tr -d '\\n'); ${waitsAt('$on')}; case $on in ${failsOn}) exit 1;; esac`;

/** Runs tasks that all begin from the base, lands `z`, and leaves each of the others waiting in its own check. */
async function afterZ(repo, plan) {
  // A task with a check of its own is always checked before it joins the queue.
  repo.plan({ jobs: 5, ...plan, tasks: plan.tasks.map((task) => ({ verify: 'true', ...task })) });
  for (const name of ['on-', 'on-z']) repo.open(name);
  const engine = repo.start();
  await repo.reached('on-z');
  const { cameTo } = follow(repo);
  await cameTo('task', 'z', 'landed');
  return { engine, cameTo };
}

/** Lets a task pass its own check, and waits until its candidate is being checked. */
async function enqueue(repo, id, candidate) {
  repo.open(`on-${id}`);
  await repo.reached(`on-${candidate}`);
}

const together = (ids, more = {}) => ids.map((id) => ({ id, run: `${meets(ids.length)}; touch ${id}`, ...more[id] }));

test('candidates are checked at once, each on those ahead, and those behind a failure are rebuilt without it', async () => {
  const repo = await repoWith();
  const { engine, cameTo } = await afterZ(repo, { verify: gated('on-ab*'), tasks: together(['z', 'a', 'b', 'c']) });
  await enqueue(repo, 'a', 'az');
  await enqueue(repo, 'b', 'abz');
  await enqueue(repo, 'c', 'abcz');

  repo.open('on-abz');
  await repo.reached('on-acz');
  expect((await repo.status()).states()).toEqual(['landed', 'accepting', 'accepting', 'accepting']);
  repo.open('on-acz');
  await cameTo('landing', 'c', 'inLine');
  expect(await repo.landedOn()).toEqual(['z']);

  repo.open('on-az');
  const run = await repo.finish(engine);
  expect(outcomesOf(run)).toEqual({ z: 'landed', a: 'landed', b: 'verify-failed', c: 'landed' });
  expect(await repo.landedOn()).toEqual(['z', 'a', 'c']);
  expect(await repo.filesOn(run.branch)).toEqual(['a', 'c', 'z']);
});

test('a failure or a conflict does not count when it is the doing of a candidate that never lands', async () => {
  const repo = await repoWith();
  const sharing = (id) => ({ run: `${tallies('ran')}; ${meets(4)}; touch ${id}; echo ${id} > shared` });
  const tasks = together(['z', 'a', 'b', 'c'], { a: sharing('a'), c: sharing('c') });
  const { engine, cameTo } = await afterZ(repo, { verify: gated('on-a?*'), tasks });
  await enqueue(repo, 'a', 'az');
  await enqueue(repo, 'b', 'abz');
  for (const name of ['on-abz', 'on-bz', 'on-bcz', 'on-cz']) repo.open(name);
  await cameTo('landing', 'b', 'inLine');
  repo.open('on-c');
  await cameTo('landing', 'c', 'inLine');

  repo.open('on-az');
  const run = await repo.finish(engine);
  expect(outcomesOf(run)).toEqual({ z: 'landed', a: 'verify-failed', b: 'landed', c: 'landed' });
  expect(repo.tally('ran').sort()).toEqual(['a', 'c']);
  expect(await repo.git('show', 'ashore/work:shared')).toBe('c');
});

test('the checks of a task that is only ahead in the queue guard its files, and the repair starts from the real tip', async () => {
  const repo = await repoWith({ shared: '1\n2\n3\n4\n5\n' });
  const { engine, cameTo } = await afterZ(repo, {
    ...scripted({
      b: [`${meets(3)}; touch b; echo bad >> shared`, `ls > "$SCRATCH/saw.tally"; git checkout -q HEAD^ -- shared`],
    }),
    verify: gated('never'),
    tasks: [
      { id: 'z', run: `${meets(3)}; touch z` },
      { id: 'a', run: `${meets(3)}; touch a; printf '0\\n2\\n3\\n4\\n5\\n' > shared`, verify: '! grep bad shared' },
      asks('b'),
    ],
  });
  await enqueue(repo, 'a', 'az');
  await enqueue(repo, 'b', 'abz');
  repo.open('on-abz');
  await cameTo('landing', 'b', 'inLine');
  expect(repo.tally('b')).toEqual(['implement 1']);

  repo.open('on-az');
  expect((await repo.finish(engine)).exitCode).toBe(0);
  expect(briefOf(repo, 'b', 2)).toContain('`! grep bad shared`, a check of a, failed');
  expect(repo.tally('saw')).toEqual(['a', 'b', 'shared', 'z']);
});

const locks = 'ls deps > deps.lock';
const project = { 'deps/base': '', 'deps.lock': 'base\n' };
const isLocked = 'ls deps | cmp - deps.lock';

test('a generated file that conflicts is made anew, and no agent sees the conflict', async () => {
  const repo = await repoWith(project);
  const ids = ['x', 'y', 'z'];
  const run = await repo.run({
    ...scripted(Object.fromEntries(ids.map((id) => [id, [`${meets(3)}; touch deps/${id}; ${locks}`]]))),
    setup: isLocked,
    generated: { 'deps.lock': `${locks}; touch litter` },
    verify: isLocked,
    tasks: ids.map((id) => asks(id, { files: 'deps' })),
  });
  expect(run.exitCode).toBe(0);
  expect(ids.flatMap((id) => repo.tally(id))).toEqual(ids.map(() => 'implement 1'));
  expect(await repo.git('show', 'ashore/work:deps.lock')).toBe('base\nx\ny\nz');
  expect(await repo.filesOn(run.branch)).not.toContain('litter');
});

test('when other files conflict too, the agent settles those alone, although set-up fails on them', async () => {
  const repo = await repoWith({ 'package.json': 'base\n', 'package-lock.json': 'base\n' });
  const adds = (name) => `${meets(2)}; echo ${name} | tee -a package.json >> package-lock.json`;
  const installs = 'cmp package.json package-lock.json';
  const run = await repo.run({
    ...scripted({
      second: [`${adds('second')}; ${awaitsLanding('first')}`, `printf 'base\\nfirst\\nsecond\\n' > package.json`],
    }),
    setup: installs,
    generated: { 'package-lock.json': 'cp package.json package-lock.json' },
    verify: installs,
    tasks: [{ id: 'first', run: adds('first') }, asks('second')],
  });
  expect(outcomesOf(run)).toEqual({ first: 'landed', second: 'landed' });
  expect(titlesOf(packetOf(repo, 'second', 2))).toEqual(['package.json conflicts with first']);
  expect(await repo.git('show', 'ashore/work:package-lock.json')).toBe('base\nfirst\nsecond');
});
