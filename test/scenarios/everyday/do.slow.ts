import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { embed } from '../../embed.js';
import { begins, installClaude, succeeds } from '../agents/fake-claude.js';

const works = `${tallies('starts')}; cat > "$SCRATCH/brief"; touch "$ASHORE_TASK"`;
const starts = (repo, ...args) => repo.start(['do', '--json', ...args]);
const does = async (repo, ...args) => {
  const { exitCode, json, stderr } = await repo.ashore('do', '--json', ...args);
  return { ...json, exitCode, stderr, own: json.tasks?.find(({ id }) => id === json.task) };
};

/** With no plan the sandbox is on, so this stand-in for claude writes only in its worktree. */
function installConfined(repo, script) {
  installClaude(repo, '');
  writeFileSync(join(repo.scratch, 'bin/claude'), `#!/bin/sh\ncat > /dev/null\n${begins}\n${script}\n${succeeds()}\n`);
}

test('do runs its task alone, with the checks of the plan, and leaves the file as it is', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(works), verify: tallies('checks', 'ran'), tasks: [touches('planned')] });
  const before = readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8');
  const prompt = 'Add a cart: $(touch x) #1\nkey: [value';
  const done = await does(repo, prompt);
  expect(done).toMatchObject({ exitCode: 0, task: expect.stringMatching(/^add-a-cart-touch-x-\w{4}$/) });
  expect([await repo.landedOn(), repo.tally('checks').length > 1]).toEqual([[done.task], true]);
  expect(readFileSync(join(repo.scratch, 'brief'), 'utf8')).toContain(prompt);
  expect(readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8')).toBe(before);

  const edited = await repo.run({ tasks: [touches('planned'), touches('more')] });
  expect([edited.state, edited.task(done.task).state]).toEqual(['done', 'landed']);
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect((await repo.status()).tasks.map(({ id }) => id)).toEqual(['planned', 'more']);
});

test('the same do after a kill, or after it has landed, pays nothing more', async () => {
  const repo = await repoWith();
  repo.plan(agent(`${works}; ${waitsAt('agent')}`));
  const first = starts(repo, 'Add a cart');
  await repo.reached('agent');
  await repo.kill(first);
  expect((await repo.status()).states()).toEqual(['executing']);
  repo.open('agent');
  for (const _ of [1, 2]) expect(await does(repo, 'Add', 'a', 'cart')).toMatchObject({ exitCode: 0, state: 'done' });
  expect((await repo.ashore('do', 'Add a cart')).stdout).toContain('The run has this task already');
  expect(repo.tally('starts')).toHaveLength(1);
  expect((await does(repo, 'Add a till')).tasks.map(({ state }) => state)).toEqual(['landed', 'landed']);
  expect((await repo.run(undefined, '--fresh')).tasks).toEqual([]);
});

test('a live engine takes the task, and do waits for that task alone', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(works), tasks: [{ id: 'slow', run: `${waitsAt('slow')}; touch slow` }, touches('other')] });
  const engine = repo.start(['run', '--json', '--until', 'slow']);
  await repo.reached('slow');
  const done = await does(repo, 'Add a cart');
  expect([done.exitCode, done.state, done.own.state]).toEqual([0, 'running', 'landed']);
  repo.open('slow');
  expect((await repo.finish(engine)).states()).toEqual(['landed', 'pending', 'landed']);
});

test('several dos at once each get their task', async () => {
  const repo = await repoWith();
  repo.plan(agent(works));
  const all = await Promise.all(['one', 'two', 'three', 'one'].map((prompt) => does(repo, prompt)));
  expect(all.map(({ exitCode, own }) => [exitCode, own?.state])).toEqual(Array(4).fill([0, 'landed']));
  expect(repo.tally('starts')).toHaveLength(3);
});

test('Ctrl-C in a do that has handed its task over leaves the engine, and a stop ends both', async () => {
  const repo = await repoWith();
  repo.plan({ ...agent(waitsAt('agent')), tasks: [{ id: 'slow', run: waitsAt('slow') }] });
  const engine = repo.start();
  await repo.reached('slow');
  const handedOver = async () => {
    const process = starts(repo, 'Add a cart');
    let said = '';
    process.stderr.on('data', (text) => {
      said += text;
    });
    await until(() => said.includes('The running engine has it'));
    return { process };
  };
  const first = await handedOver();
  first.process.kill('SIGINT');
  expect([(await first.process).exitCode, (await repo.status()).state]).toEqual([130, 'running']);
  const second = await handedOver();
  await repo.ashore('stop');
  expect([(await second.process).exitCode, (await engine).exitCode]).toEqual([130, 130]);
});

test('a blocked task exits 1, and after a skip the same prompt is a new task', async () => {
  const repo = await repoWith();
  repo.plan({ agent: 'bad', attempts: 1, agents: { bad: { command: 'exit 1' }, good: { command: works } } });
  const blocked = await does(repo, 'Add a cart');
  expect([blocked.exitCode, blocked.own.state]).toEqual([1, 'blocked']);
  await repo.ashore('skip', blocked.task);
  expect(await does(repo, 'Add a cart', '--agent', 'good')).toMatchObject({ exitCode: 0, task: `${blocked.task}-2` });
});

test('a do that is refused adds nothing', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a')] });
  const messages = [];
  for (const args of [[' '], ['Add'], ['Add', '--agent', 'nobody']])
    messages.push((await does(repo, ...args)).error.message);
  expect(messages).toEqual(['The prompt is empty.', 'The plan names no agent.', 'There is no agent "nobody".']);
  expect((await repo.status()).tasks).toHaveLength(1);
});

test('with no plan file, do uses what init would find, and every command knows the task', async () => {
  const repo = await repoWith({ Makefile: 'test:\n\ttest ! -e bad\n', 'src/a': '' });
  installConfined(repo, 'if [ -e bad ]; then rm bad; else touch bad; fi; touch cart');
  const done = await does(repo, '-C', 'src', 'Add a cart');
  expect([done.exitCode, done.state, done.own]).toMatchObject([0, 'done', { attempts: 2, agent: 'claude' }]);
  expect(await repo.git('status', '--porcelain', '--ignored')).toBe('');
  for (const args of [['status'], ['why', done.task], ['logs', done.task], ['run'], ['wait']])
    expect([args, (await repo.ashore(...args)).exitCode]).toEqual([args, 0]);
  expect((await repo.ashore('finish')).exitCode).toBe(0);
  expect(await repo.filesOn('main')).toContain('cart');
});

test('a plan file that is written later takes over a run that began with none', async () => {
  const repo = await repoWith({ Makefile: 'test:\n\ttrue\n' });
  installConfined(repo, 'touch cart');
  const { task } = await does(repo, 'Add a cart');
  const run = await repo.run({ tasks: [touches('later')] });
  expect([run.state, await repo.landedOn()]).toEqual(['done', [task, 'later']]);
});

test('with no plan file and no check to find, do refuses to land unchecked work', async () => {
  const repo = await repoWith();
  installClaude(repo, succeeds());
  expect((await does(repo, 'Add a cart')).error.remedy).toContain('ashore init');
  expect((await repo.ashore('status')).stderr).toContain('ashore.yaml does not exist');
});

test('the library adds a task to a plan that is an object, and its commands still repeat', async () => {
  const repo = await repoWith();
  const program = async ({ openRun }, dir, { write }) => {
    const agent = (job) => write(job, 'cart');
    const tasks = [
      { id: 'a', run: 'touch a' },
      { id: 'b', run: 'touch b', repeat: false },
    ];
    const run = await openRun({ repo: dir, plan: { agent, tasks } });
    const { task } = await run.do('Add a cart');
    const states = (await run.wait(task)).tasks.map(({ state }) => state);
    return [states, (await run.plan()).tasks.map(({ repeat }) => repeat), (await run.drain()).state];
  };
  expect(await embed(repo, program, repo.dir)).toEqual([
    ['pending', 'pending', 'landed'],
    [true, false, false],
    'done',
  ]);
});
