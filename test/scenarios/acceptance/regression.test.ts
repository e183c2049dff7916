import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches } from '../../driver.js';
import { outcomesOf, told } from './scripts.js';

/** A check that notes its name and the task whose commit it is given. */
const noted = (name, condition = 'true') =>
  `${tallies('checks', `${name} on $(git log -1 --format=%s)`)}; ${condition}`;
const writes = (id, file, more = {}) => ({ id, run: `echo ${id} > ${file}`, ...more });

test("a landed task's checks run for a task that changes one of its files, until an heir has landed", async () => {
  const repo = await repoWith();
  const first = writes('first', 'shared', { verify: noted('first', 'grep -q first shared') });
  await repo.run({ jobs: 1, tasks: [first, touches('apart')] });
  const run = await repo.run({
    jobs: 1,
    tasks: [
      first,
      touches('apart'),
      writes('heir', 'shared', { supersedes: 'first', verify: 'false' }),
      writes('breaks', 'shared'),
      { id: 'renames', run: 'mv shared moved' },
      { id: 'extends', run: 'echo more >> shared' },
    ],
  });
  expect(outcomesOf(run)).toMatchObject({ breaks: 'regression', renames: 'regression', extends: 'landed' });
  expect(run.task('breaks').reason.message).toContain('a check of first');
  // The second is the final tip of the first run.
  expect(repo.tally('checks')).toEqual(
    ['first', 'apart', 'breaks', 'renames', 'extends'].map((id) => `first on ${id}`),
  );
});

test('superseded checks are retired at any remove, and their replacement runs wherever they would have', async () => {
  const repo = await repoWith();
  const run = await repo.run({
    jobs: 1,
    tasks: [
      { id: 'v1', run: 'echo v1 | tee api > old', verify: noted('v1', 'grep -q v1 api') },
      writes('v2', 'api', { needs: 'v1', supersedes: 'v1', verify: noted('v2', 'grep -q v2 api') }),
      writes('v3', 'elsewhere', { needs: 'v2', supersedes: 'v2', verify: noted('v3') }),
      writes('later', 'old', { needs: 'v3' }),
      writes('last', 'api', { needs: 'later' }),
    ],
  });
  expect(run.state).toBe('done');
  expect(repo.tally('checks')).toEqual(['v1 on v1', 'v2 on v2', 'v3 on v3', 'v3 on later', 'v3 on last']);
  expect(await told(repo, 'v3', 'retired')).toMatchObject([{ task: 'v2', by: ['v3'] }]);
  expect((await repo.ashore('why', 'later')).stdout).toContain(
    'the checks of v1 are retired, in favour of those of v3',
  );
});

test('a run is done only when every check passes on the final tip, and is otherwise blocked and names it', async () => {
  const repo = await repoWith();
  const tasks = [touches('a', { verify: 'test ! -e b' }), touches('b', { needs: 'a' })];
  const verify = { run: noted('slow', 'test -e docs'), at: 'end' };
  const slow = await repo.run({ verify, tasks });
  expect([slow.exitCode, slow.state, slow.states()]).toEqual([1, 'blocked', ['landed', 'landed']]);
  expect(slow.reason.message).toMatch(/test -e docs` failed \(exit 1\) on the branch's final tip/);
  expect(repo.tally('checks')).toEqual(['slow on b']);

  tasks.push(touches('docs'));
  const distant = await repo.run({ verify, tasks });
  expect([distant.exitCode, distant.reason.kind]).toEqual([1, 'regression']);
  expect(distant.reason.message).toContain('`test ! -e b`, a check of a, failed');

  tasks.push(
    touches('c', { supersedes: 'a', verify: { run: noted('own', '! mkdir "$SCRATCH/once"'), at: 'end', retries: 1 } }),
  );
  const warnings = [expect.stringContaining('is flaky')];
  expect(await repo.run({ verify, tasks })).toMatchObject({ exitCode: 0, state: 'done', warnings });
  expect(repo.tally('checks')).toEqual(['slow on b', 'slow on docs', 'slow on c', 'own on c', 'own on c']);
});

test('a tree that has passed is not checked again, until its base, the list or the set-up changes', async () => {
  const repo = await repoWith();
  const check = { run: `${tallies('checks', '$(ls) $ASHORE_BASE')}; echo fine` };
  const plan = { verify: check, tasks: [touches('a'), { id: 'undoes', needs: 'a', run: 'rm a' }] };
  const run = await repo.run(plan);
  // The last tree is the first again, but is measured from another base.
  const start = await repo.git('rev-parse', 'main');
  expect(repo.tally('checks')).toEqual([` ${start}`, `a ${start}`, ` ${run.task('a').commit}`]);
  expect(await told(repo, 'a', 'ledger')).toHaveLength(1);

  const runsWith = async (changes) => {
    const before = repo.tally('checks').length;
    const { exitCode } = await repo.run({ ...plan, ...changes });
    return { exitCode, checks: repo.tally('checks').length - before };
  };
  expect(await runsWith({})).toEqual({ exitCode: 0, checks: 0 });
  expect(await runsWith({ setup: 'true' })).toEqual({ exitCode: 0, checks: 1 });
  const failing = { verify: { ...check, notContains: 'fine' } };
  expect(await runsWith(failing)).toEqual({ exitCode: 1, checks: 1 });
  expect(await runsWith(failing)).toEqual({ exitCode: 1, checks: 1 });
});
