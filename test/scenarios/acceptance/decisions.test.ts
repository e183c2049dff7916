import { expect, test } from '@jest/globals';
import { agent, repoWith } from '../../driver.js';
import { asks, outcomesOf, scripted } from './scripts.js';

test('a recheck goes on from the commit, on the newest tip and with the plan as it now is, and starts no executor', async () => {
  const repo = await repoWith();
  const planWith = (verify, ...more) => ({
    ...scripted({ typo: ['touch typo'], early: ['touch early'], wrong: ['touch wrong'], tool: ['touch tool'] }),
    attempts: 1,
    tasks: [
      asks('typo', { verify }),
      asks('early', { verify: 'test -e tool' }),
      asks('wrong', { verify: 'echo "wrong: expected 2, got 1"; false' }),
      ...more,
    ],
  });
  await repo.run(planWith('test -e tpyo', asks('tool')));
  const { stdout } = await repo.ashore('why', 'wrong');
  expect(stdout).toMatch(/^ +wrong: expected 2, got 1$/m);
  expect(stdout).toContain('Next: ashore retry wrong');
  expect(stdout).toContain('ashore retry wrong --recheck');

  repo.plan(planWith('test -e typo', asks('tool')));
  expect((await repo.ashore('retry', '--all', '--recheck')).exitCode).toBe(0);
  const run = await repo.run();
  expect(outcomesOf(run)).toEqual({ typo: 'landed', early: 'landed', wrong: 'verify-failed', tool: 'landed' });
  expect(run.tasks.map(({ id }) => repo.tally(id))).toEqual(run.tasks.map(() => ['implement 1']));
});

test('a waiver lifts one finding, the checks still run, and a failed check cannot be waived', async () => {
  const repo = await repoWith();
  const blocked = await repo.run({
    ...scripted({ wide: ['touch wide x y'], broken: ['touch broken z'] }),
    attempts: 1,
    tasks: [asks('wide', { files: 'wide' }), asks('broken', { files: 'broken', verify: 'false' })],
  });
  const [x, y, z] = blocked.tasks.flatMap(({ findings }) => findings.map(({ id }) => id));
  expect((await repo.ashore('why', 'wide')).stdout).toContain(`ashore waive wide ${x}`);
  const unknown = await repo.ashore('waive', 'wide', z);
  expect([unknown.exitCode, unknown.stderr]).toEqual([2, expect.stringContaining(`${x}, ${y}`)]);
  expect((await repo.ashore('waive', 'wide', x)).stdout).toContain('has more findings');
  await repo.ashore('waive', 'wide', y);
  await repo.ashore('waive', 'broken', z);

  const run = await repo.run();
  expect(outcomesOf(run)).toEqual({ wide: 'landed', broken: 'verify-failed' });
  expect(await repo.filesOn(run.branch)).toEqual(['wide', 'x', 'y']);
  expect([repo.tally('wide'), repo.tally('broken')]).toEqual([['implement 1'], ['implement 1']]);
  expect((await repo.ashore('why', 'wide')).stdout).toMatch(new RegExp(`waive by .*: ${x}`));
  const refused = await repo.ashore('waive', 'broken', run.task('broken').findings[0].id);
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining('cannot be waived')]);
});

test('a waiver covers the tests and lines that it was given for, and no others under the same title', async () => {
  const tests = ['a', 'b', 'c', 'd'].map(
    (name, index) => `it('${name}', () => { expect(${name}()).toBe(${index}) })\n`,
  );
  const repo = await repoWith({ 'a.test.js': tests.join('') });
  const script = `git show $ASHORE_BASE:a.test.js > all; echo "$ASHORE_ATTEMPT // ignore" >> a.ts
    if [ $ASHORE_ATTEMPT = 1 ]; then tail -2 all; else head -2 all; touch ok; fi > a.test.js; rm all`;
  const task = { id: 'a', prompt: 'Go', attempts: 1, forbidPatterns: 'ignore', verify: 'test -e ok' };
  const sourcesOf = (run) => run.task('a').findings.map(({ source }) => source);
  const first = await repo.run({ ...agent(script), tasks: [task] });
  expect(sourcesOf(first)).toEqual(['tests', 'rule']);
  for (const { id } of first.task('a').findings) {
    await repo.ashore('waive', 'a', id);
    await repo.run();
  }
  expect(sourcesOf(await repo.status())).toEqual(['check']);

  await repo.ashore('retry', 'a');
  expect(sourcesOf(await repo.run())).toEqual(['tests', 'rule']);
});
