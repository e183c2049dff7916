import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { repoWith, touches, until, waitsAt } from '../../driver.js';
import { embed } from '../../embed.js';

const gate = { id: 'gate', run: `${waitsAt('gate')}; echo > gate` };
const bad = touches('bad', { needs: 'gate' });
const strict = stringify({ verify: 'test ! -e bad' });

test('a second plan keeps the checks of the first, and protects its file', async () => {
  const repo = await repoWith({ 'ashore.yaml': stringify({ verify: 'test ! -e bad', tasks: [touches('own')] }) });
  const tasks = [touches('good'), touches('bad'), { id: 'meddles', run: 'echo "jobs: 1" > ashore.yaml' }];
  repo.write({ 'plans/more.yaml': stringify({ extends: '../ashore.yaml', tasks }) });
  const run = await repo.run(undefined, '-f', 'plans/more.yaml');
  expect([run.name, run.tasks.map(({ reason }) => reason?.kind)]).toEqual([
    'more',
    [undefined, 'verify-failed', 'out-of-scope'],
  ]);
});

test('an edit of an extended file reaches a stored run and a live engine, also after a mistake', async () => {
  const repo = await repoWith();
  repo.write({ 'base.yaml': 'budget: 1\n' });
  await repo.run({ extends: 'base.yaml' });
  repo.write({ 'base.yaml': 'budget: 2\n' });
  expect((await repo.status()).budget).toEqual({ usd: 2 });

  repo.plan({ extends: 'base.yaml', tasks: [gate, bad] });
  const engine = repo.start();
  await repo.reached('gate');
  repo.write({ 'base.yaml': 'extends: checks.yaml\n' });
  await until(async () => (await repo.status()).warnings.join().includes('checks.yaml does not exist'));
  repo.write({ 'checks.yaml': strict });
  await until(async () => (await repo.ashore('events')).stdout.includes('added verify'));
  repo.open('gate');
  expect(await repo.finish(engine)).toMatchObject({ exitCode: 1, warnings: [] });
});

test("git's version of an extended file does not loosen a run, and a person's does", async () => {
  const repo = await repoWith({ 'base.yaml': 'jobs: 4\n' });
  await repo.git('branch', 'old');
  await repo.commit({ 'base.yaml': strict });
  const plan = { extends: 'base.yaml', tasks: [touches('bad')] };
  expect((await repo.run({ ...plan, approve: true })).states()).toEqual(['blocked']);
  // The extended file is as git wrote it, and is not what changed.
  expect((await repo.run(plan)).warnings).toEqual([]);

  await repo.git('switch', '--quiet', 'old');
  await repo.ashore('retry', 'bad');
  const held = await repo.run();
  expect([held.states(), held.warnings]).toEqual([['blocked'], [expect.stringMatching(/base.yaml.*removed verify/)]]);

  await repo.git('switch', '--quiet', 'main');
  repo.write({ 'base.yaml': 'verify: "true"\n' });
  await repo.ashore('retry', 'bad');
  expect((await repo.run()).states()).toEqual(['landed']);
});

test('a plan that is an object extends a file, follows its edits, and holds back what git writes there', async () => {
  const repo = await repoWith({ 'base.yaml': 'jobs: 4\n' });
  await repo.git('branch', 'old');
  await repo.commit({ 'base.yaml': strict });
  const program = async ({ openRun }, dir, { child, write }) => {
    const run = await openRun({ repo: dir, plan: { extends: 'base.yaml', tasks: [{ id: 'bad', run: 'touch bad' }] } });
    const tried = async () => {
      await run.send({ type: 'retry' });
      return (await run.drain()).state;
    };
    const states = [await tried()];
    child.execSync('git switch --quiet old', { cwd: dir });
    states.push(await tried());
    child.execSync('git switch --quiet main', { cwd: dir });
    write({ cwd: dir }, 'base.yaml', 'verify: "true"');
    return [...states, await tried()];
  };
  expect(await embed(repo, program, repo.dir)).toEqual(['blocked', 'blocked', 'done']);
});
