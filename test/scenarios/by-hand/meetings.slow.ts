import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { takeLock } from '../../../dist/persistence/lock.js';
import { agent, repoWith, touches, until, waitsAt } from '../../driver.js';
import { embed } from '../../embed.js';

const manual = { id: 'cart', agent: 'manual', prompt: 'Add a cart.' };

test('a run waits for a claim that is in its setup, which answers commands meanwhile', async () => {
  const repo = await repoWith();
  repo.plan({ setup: waitsAt('setup'), tasks: [manual, touches('tool'), touches('spare')] });
  const claim = repo.start(['claim', 'cart']);
  await repo.reached('setup');
  const locks = repo.stateOf('.locks/work');
  const engine = repo.start();
  await until(() => readdirSync(locks).some((name) => name.endsWith('.long.sock')));
  expect((await repo.ashore('skip', 'spare', '--json')).json.live).toBe(true);
  // As many tries as would have made the run give up.
  expect(await takeLock(locks, 'brief')).toBeUndefined();
  repo.open('setup');
  expect((await claim).exitCode).toBe(0);
  const run = await repo.finish(engine);
  expect([run.exitCode, run.states()]).toEqual([3, ['executing', 'landed', 'skipped']]);
  expect((await repo.ashore('finish', '--json')).json.error.remedy).toMatch(/^Go on: ashore submit cart/);
});

test('a revert that comes during the final check, and fails after it, leaves the run done', async () => {
  const repo = await repoWith();
  repo.plan({
    verify: { run: waitsAt('end'), at: 'end' },
    baseMayFail: true,
    tasks: [
      touches('tool'),
      touches('user', { verify: `test -e tool || test ! -e "$SCRATCH/armed" || { ${waitsAt('revert')}; false; }` }),
    ],
  });
  const engine = repo.start();
  await repo.reached('end');
  await repo.sh('touch "$SCRATCH/armed"');
  expect((await repo.ashore('revert', 'tool', '--json')).json.live).toBe(true);
  repo.open('end');
  await repo.reached('revert');
  await until(async () => (await repo.status()).path === 'done');
  repo.open('revert');
  expect(await repo.finish(engine)).toMatchObject({
    exitCode: 0,
    state: 'done',
    warnings: [expect.stringContaining('not reverted')],
  });
});

test('finish says again that a run is finished, but not of a plan that has yet to run', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a')] });
  await repo.ashore('finish');
  expect((await repo.ashore('revert', 'a')).exitCode).toBe(2);
  expect((await repo.ashore('finish', '--json')).json.state).toBe('finished');
  repo.plan({ tasks: [touches('b')] });
  expect((await repo.ashore('finish', '--json')).json.error.message).toContain('has not started');
});

test("the command line claims a manual task of a program's run, although it lacks that program's checks", async () => {
  const repo = await repoWith();
  const program = ({ openRun }, { repo, manual }) =>
    openRun({ repo, plan: { verify: async () => true, tasks: [manual] } }).then((run) => run.drain());
  expect((await embed(repo, program, { repo: repo.dir, manual })).state).toBe('waiting');
  writeFileSync(join((await repo.ashore('claim', 'cart', '--json')).json.worktree, 'cart'), '');
  await repo.ashore('submit', 'cart');
  expect((await embed(repo, program, { repo: repo.dir, manual })).state).toBe('done');
});

test('a Run knows of tasks added since it was opened, and stays done if it is drained once closed', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a')] });
  const program = async ({ openRun }, { repo, manual }) => {
    const [run, other, closed] = [await openRun({ repo }), await openRun({ repo }), await openRun({ repo })];
    await run.drain();
    await closed.close();
    const { state } = await closed.drain();
    await run.addTask(manual);
    const finishing = await other.finish().catch(({ message }) => message);
    return { state, finishing, claim: await run.claim('cart') };
  };
  expect(await embed(repo, program, { repo: repo.dir, manual })).toMatchObject({
    state: 'done',
    finishing: expect.stringContaining('cart still to do'),
    claim: { worktree: expect.any(String) },
  });
});

test("a Run sees what others have since written to its plan and to a prompt's file", async () => {
  const repo = await repoWith({ 'prompt.md': 'first' });
  repo.plan({ ...agent('grep -x second > said'), attempts: 1, tasks: [{ id: 'a', promptFile: 'prompt.md' }] });
  const program = async ({ openRun }, { repo, added }) => {
    const { writeFileSync } = await import('node:fs');
    const states = ({ tasks }) => tasks.map(({ state }) => state);
    const [run, other] = [await openRun({ repo }), await openRun({ repo })];
    await other.addTask(added);
    const seen = [states(await run.status()), states(await run.drain())];
    writeFileSync(`${repo}/prompt.md`, 'second');
    await run.send({ type: 'retry', task: 'a' });
    return [...seen, states(await run.drain())];
  };
  expect(await embed(repo, program, { repo: repo.dir, added: touches('b') })).toEqual([
    ['pending', 'pending'],
    ['blocked', 'landed'],
    ['landed', 'landed'],
  ]);
});

test('a signal ends a run that is waiting for a claim, as it ends any run', async () => {
  const repo = await repoWith();
  repo.plan({ setup: waitsAt('setup'), tasks: [manual] });
  const claim = repo.start(['claim', 'cart']);
  await repo.reached('setup');
  const engine = repo.start();
  await until(() => readdirSync(repo.stateOf('.locks/work')).some((name) => name.endsWith('.long.sock')));
  engine.kill('SIGINT');
  expect((await engine).exitCode).toBe(130);
  repo.open('setup');
  expect((await claim).exitCode).toBe(0);
});
