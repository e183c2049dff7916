import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, tallies, touches, until, waitsAt } from '../driver.js';

const slow = (id, more = '') => ({ id, run: `${tallies('starts')}; ${waitsAt(id)}; echo ${id}${more} > ${id}` });

test('a live run picks up new and edited tasks, outlasts a broken file, and blocks only a task edited in flight', async () => {
  const repo = await repoWith();
  const first = [slow('steady'), slow('edited'), { id: 'wrong', run: 'false' }, touches('later', { needs: 'steady' })];
  repo.plan({ tasks: first });
  const engine = repo.start();
  await Promise.all([repo.reached('steady'), repo.reached('edited')]);

  repo.plan('tasks:\n  - id: steady\n    run: "echo');
  const warned = await until(async () => (await repo.status()).warnings[0]);
  expect(warned).toMatch(/last good version: ashore.yaml:3/);
  await until(async () => (await repo.status()).task('wrong').state === 'blocked');

  const later = { id: 'later', needs: 'steady', run: 'echo changed > later' };
  repo.plan({ tasks: [first[0], slow('edited', '-anew'), touches('wrong'), later, touches('added')] });
  expect((await repo.ashore('retry', 'wrong', '--json')).json.live).toBe(true);
  repo.open('steady');

  const run = await repo.finish(engine);
  expect(run.tasks.map(({ state, reason }) => reason?.kind ?? state)).toEqual([
    'landed',
    'inputs-changed',
    'landed',
    'landed',
    'landed',
  ]);
  expect(await repo.git('show', 'ashore/work:later')).toBe('changed');
  expect([run.warnings, repo.tally('starts').sort()]).toEqual([[], ['edited', 'steady']]);
});

test('a live run takes an edit to a prompt file', async () => {
  const repo = await repoWith();
  await repo.sh('echo old > later.md');
  repo.plan({ ...agent('cat > later'), tasks: [slow('a'), { id: 'later', needs: 'a', promptFile: 'later.md' }] });
  const engine = repo.start();
  await repo.reached('a');
  await repo.sh('echo newer words > later.md');
  // A command makes the engine look at its plan first.
  await repo.ashore('set', 'jobs=2');
  repo.open('a');
  await repo.finish(engine);
  expect(await repo.git('show', 'ashore/work:later')).toContain('newer words');
});

test('a tightened gate reaches the tasks that are past it, also in the merge queue', async () => {
  const repo = await repoWith();
  const tasks = [touches('a', { approve: true }), touches('b'), touches('c')];
  const judge = { agents: { judge: { command: `${tallies('reviews')}; ${reports({ verdict: 'pass' })}` } } };
  const plan = { ...judge, review: { by: 'judge' }, tasks };
  // While the integration branch is checked out, nothing leaves the merge queue.
  await repo.run({ ...judge, tasks: [] });
  await repo.git('worktree', 'add', '--quiet', '../held', 'ashore/work');
  repo.plan(plan);
  const engine = repo.start();
  const paths = async () => (await repo.status()).tasks.map(({ path }) => path).join();
  await until(async () => (await paths()) === 'accepting.approving,accepting.landing,accepting.landing');
  await repo.kill(engine);

  await repo.git('worktree', 'remove', '../held');
  repo.plan({ ...plan, protect: ['a', 'b'], tasks: [...tasks.slice(0, 2), touches('c', { approve: true })] });
  await repo.ashore('approve', 'a');
  const run = await repo.run();
  expect(run.tasks.map(({ reason, waiting }) => (reason ?? waiting)?.kind)).toEqual([
    'out-of-scope',
    'out-of-scope',
    'approval',
  ]);
  expect(repo.tally('reviews')).toHaveLength(3);
});

test('a killed run goes on with its last good plan, but a finished one does not stand in for a broken plan', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [slow('a')] });
  const engine = repo.start();
  await repo.reached('a');
  await repo.kill(engine);
  repo.open('a');
  const resumed = await repo.run('tasks: [');
  expect([resumed.state, resumed.warnings]).toEqual(['done', [expect.stringContaining('last good version')]]);
  expect((await repo.ashore('run')).exitCode).toBe(2);
  expect((await repo.status()).warnings).toHaveLength(1);
});

test('with no engine, a broken plan is a warning and stops finish, and one that is gone does neither', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a')] });
  repo.plan({ tasks: [touches('a'), touches('b', { neds: 'a' })] });
  const fault = expect.stringMatching(/ashore.yaml:6: .*unknown key "neds"/);
  expect(await repo.status()).toMatchObject({ exitCode: 0, warnings: [fault] });
  const refused = await repo.ashore('finish', '--json');
  expect([refused.exitCode, refused.json]).toMatchObject([2, { error: { kind: 'plan', message: fault } }]);
  expect((await repo.ashore('stop')).exitCode).toBe(0);

  await repo.sh('rm ashore.yaml');
  expect(await repo.status()).toMatchObject({ state: 'done', warnings: [] });
  expect((await repo.ashore('finish', '--json')).json.state).toBe('finished');
});

test('a task that leaves the plan while its revert is queued has a remedy that works', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a'), touches('b')] });
  await repo.ashore('revert', 'a');
  expect((await repo.run({ tasks: [touches('b')] })).error.remedy).toContain('ashore cancel a');
  expect((await repo.ashore('cancel', 'a')).exitCode).toBe(0);
  expect((await repo.run()).state).toBe('done');
});
