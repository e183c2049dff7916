import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { repoWith, touches, until, waitsAt } from '../driver.js';

const gate = { id: 'gate', run: `${waitsAt('gate')}; echo > gate` };
const bad = touches('bad', { needs: 'gate' });
const strict = { verify: 'test ! -e bad', tasks: [touches('good'), touches('bad')] };
const loose = { tasks: strict.tasks };
const held = expect.stringMatching(/would loosen this run \(removed verify.*: ashore plan --adopt$/);

/** The branch `old` has the first plan, and `main`, which is checked out, has the second. */
async function repoWithPlans(old, current) {
  const repo = await repoWith({ 'ashore.yaml': stringify(old) });
  await repo.git('branch', 'old');
  await repo.commit({ 'ashore.yaml': stringify(current) });
  return repo;
}

async function editsOf(repo) {
  const events = (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  return events.filter(({ event }) => event === 'plan').map(({ changes, by }) => (by ? [by, ...changes] : changes));
}

test('a switch of branch during a run takes away neither its checks nor its approvals', async () => {
  const tasks = [gate, bad];
  const repo = await repoWithPlans({ tasks }, { verify: strict.verify, tasks: [gate, { ...bad, approve: true }] });
  const engine = repo.start();
  await repo.reached('gate');
  await repo.git('switch', '--quiet', 'old');
  // The engine looks at the file before it takes any command.
  await repo.ashore('set', 'jobs=2');
  repo.open('gate');
  const run = await repo.finish(engine);
  expect([run.states(), run.warnings]).toEqual([['landed', 'blocked'], [held]]);
  expect(run.warnings[0]).toContain('removed approve of bad');

  await repo.git('switch', '--quiet', 'main');
  expect([(await repo.status()).warnings, await editsOf(repo)]).toEqual([[], []]);
});

test('a live run takes a held version when a person asks for it', async () => {
  const repo = await repoWithPlans({ tasks: [gate, bad] }, { verify: strict.verify, tasks: [gate, bad] });
  const engine = repo.start();
  await repo.reached('gate');
  await repo.git('switch', '--quiet', 'old');
  await repo.follow(await until(async () => (await repo.status()).warnings[0]));
  repo.open('gate');
  const run = await repo.finish(engine);
  expect([run.states(), run.warnings]).toEqual([['landed', 'landed'], []]);
  expect(await editsOf(repo)).toEqual([['Test', 'removed verify']]);
});

test('between runs, whatever git puts there is held, and whatever a person types is taken', async () => {
  const repo = await repoWithPlans(loose, strict);
  await repo.run();
  const start = await repo.git('rev-parse', 'HEAD');
  for (const [move, warnings] of [
    ['git switch -q old', [held]],
    ['git switch -q old; echo "jobs: 2" >> ashore.yaml', [held]],
    ['git reset -q --hard old', [held]],
    ['git checkout -q old -- .', [held]],
    ['git revert --no-edit HEAD', [held]],
    ['git revert --no-commit HEAD', [held]],
    ['git restore --source old ashore.yaml', [held]],
    ['git show old:ashore.yaml > ashore.yaml; echo "jobs: 2" >> ashore.yaml', []],
    ['git show old:ashore.yaml > ashore.yaml; git commit -qam Loosen', []],
    ['git show old:ashore.yaml > ashore.yaml; echo "jobs: 2" >> ashore.yaml; git add .', []],
  ]) {
    // An old time on the file, so that git can tell a later write from its own within the same second.
    await repo.sh(`touch -t 202001010000 ashore.yaml; git update-index -q --refresh; ${move}`);
    expect([move, (await repo.status()).warnings]).toEqual([move, warnings]);
    await repo.sh(`git reset -q --hard; git switch -q -C main ${start}`);
  }
});

test('a held plan is taken by no command but the one that it names', async () => {
  const repo = await repoWithPlans({ tasks: [touches('bad')] }, strict);
  await repo.run();
  await repo.git('switch', '--quiet', 'old');
  await repo.ashore('retry', 'bad');
  const again = await repo.run();
  expect([again.states(), again.warnings]).toEqual([['landed', 'blocked'], [held]]);
  expect(again.warnings[0]).toContain('removed task good');

  await repo.follow(again.warnings[0]);
  await repo.ashore('retry', 'bad');
  expect((await repo.run()).states()).toEqual(['landed']);
  expect(await editsOf(repo)).toEqual([['Test', 'removed verify', 'removed task good']]);
});

test('a pull that adds a task and a check is taken, and its event names both', async () => {
  const next = { verify: [strict.verify, 'true'], tasks: [touches('good'), touches('more')] };
  const repo = await repoWithPlans(next, { ...strict, tasks: [touches('good')] });
  await repo.run();
  await repo.git('switch', '--quiet', 'old');
  const run = await repo.run();
  expect([run.states(), run.warnings]).toEqual([['landed', 'landed'], []]);
  expect(await editsOf(repo)).toEqual([['changed verify', 'added task more']]);
});

test('a blocked run whose plan file is gone can be skipped through and finished', async () => {
  const repo = await repoWith();
  await repo.run(strict);
  await repo.sh('rm ashore.yaml');
  await repo.ashore('skip', 'bad');
  expect((await repo.run()).state).toBe('done');
  expect((await repo.ashore('finish', '--json')).json.state).toBe('finished');
  expect(await repo.filesOn('main')).toEqual(['good']);
});

test.each([
  ['stashed', 'git stash -q', false],
  ['discarded, which a run saw', 'git checkout -q -- .', true],
])('when its checks were %s, a later edit does not let the rest of the file through', async (_, move, runsBetween) => {
  const repo = await repoWith({ 'ashore.yaml': stringify(loose) });
  await repo.run(strict);
  await repo.sh(move);
  if (runsBetween) await repo.run();
  await repo.sh('echo "jobs: 2" >> ashore.yaml');
  expect((await repo.status()).warnings).toEqual([held]);
});

test('a glob that git adds with a "!" loosens a gate, and one without does not', async () => {
  const tasks = [touches('good')];
  const repo = await repoWithPlans({ protect: ['lib', '!lib/key'], tasks }, { protect: ['lib'], tasks });
  await repo.run();
  await repo.git('switch', '--quiet', 'old');
  expect((await repo.status()).warnings).toEqual([expect.stringContaining('(changed protect)')]);
  await repo.commit({ 'ashore.yaml': stringify({ protect: ['lib', 'bin'], tasks }) });
  await repo.sh('git switch -q main; git switch -q old');
  expect((await repo.status()).warnings).toEqual([]);
});

test("a budget that git put there does not raise a person's lower cap", async () => {
  const tasks = [touches('good')];
  const repo = await repoWithPlans({ budget: 50, tasks }, { budget: 100, tasks });
  await repo.run();
  await repo.ashore('set', 'budget=1');
  await repo.git('switch', '--quiet', 'old');
  expect((await repo.run()).budget).toEqual({ usd: 1 });
  expect((await repo.run({ budget: 40, tasks })).budget).toEqual({ usd: 40 });
});
