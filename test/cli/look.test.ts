import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, cli, reports, repoWith, touches, until, waitsAt } from '../driver.js';

test('plan shows the order, writes every list as a list, and like status creates nothing', async () => {
  const repo = await repoWith();
  const tasks = [{ id: 'pay', needs: 'cart', prompt: 'Add payment.\nUse cards.' }, touches('cart')];
  repo.plan({ ...agent('true'), verify: 'npm test', tasks });
  expect((await repo.ashore('plan')).stdout).toMatch(/1 {2}cart .*\n +2 {2}pay +Add payment\. .*needs cart/);
  expect((await repo.ashore('plan', '--json')).json).toMatchObject({
    verify: ['npm test'],
    tasks: [
      { id: 'pay', title: 'Add payment.', needs: ['cart'] },
      { id: 'cart', title: 'cart', needs: [] },
    ],
  });
  expect(await repo.status()).toMatchObject({ exitCode: 0, state: 'new' });
  expect(existsSync(join(repo.dir, '.git/ashore'))).toBe(false);
});

test('status and events load none of the large libraries', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a')] });
  for (const command of ['status', 'events']) {
    const { stderr } = await repo.exec(process.execPath, [cli, command], { env: { NODE_DEBUG: 'module' } });
    const loaded = new Set(stderr.match(/[\w-]+(?=\.cjs)/g));
    expect(['commander', 'xstate', 'zod', 'yaml', 'execa', 'superjson'].filter((name) => loaded.has(name))).toEqual([
      'commander',
    ]);
  }
});

test('why, logs, diff and events tell what happened to a task', async () => {
  const repo = await repoWith({ price: 'free\n' });
  const { commit } = (
    await repo.run({
      ...agent('echo "try $ASHORE_ATTEMPT"; echo "cost $ASHORE_ATTEMPT" > price'),
      tasks: [{ id: 'cart', prompt: 'Set the price.', verify: 'grep 2 price || { echo too cheap; exit 1; }' }],
    })
  ).task('cart');

  expect((await repo.ashore('why', 'cart')).stdout).toMatch(/Attempt 1.*too cheap.*Attempt 2.*passed.*landed as/s);
  const { story, state } = (await repo.ashore('why', 'cart', '--json')).json;
  expect([state, story.at(-1)]).toMatchObject(['landed', { type: 'landed', commit }]);

  expect((await repo.ashore('logs', 'cart')).stdout).toMatch(
    /^── executor .*\(exit 0\)\ntry 1\n── check .*\(exit 1\)\n/,
  );
  const { jobs } = (await repo.ashore('logs', 'cart', '--json')).json;
  expect(jobs.map(({ kind, output }) => `${kind}: ${output}`)).toEqual([
    'executor: try 1\n',
    'check: too cheap\n',
    'executor: try 2\n',
    'check: cost 2\n',
  ]);

  const patch = await repo.start(['diff', 'cart'], { stripFinalNewline: false });
  await repo.exec('git', ['apply', '--index'], { stdin: 'pipe', input: patch.stdout });
  expect(await repo.git('write-tree')).toBe(await repo.git('rev-parse', `${commit}^{tree}`));
  expect((await repo.ashore('diff', 'cart', '--json')).json).toMatchObject({ commit, diff: patch.stdout });

  const events = (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  expect(events.map(({ seq }) => seq)).toEqual(events.map(({ seq }) => seq).sort((a, b) => a - b));
  const paths = events.filter(({ machine }) => machine === 'task/cart').map(({ path }) => path);
  expect(paths.join(' ')).toMatch(/^pending allocating.*implementing.*verifying.*remediating.*landing landed$/);
  expect(events.at(-1)).toMatchObject({ kind: 'run', path: 'done' });
});

test('logs and events with --follow print as it happens, and end with the task and the run', async () => {
  const repo = await repoWith();
  const run = `printf 'early \\342\\234'; ${waitsAt('a')}; printf '\\223 late\\n'; echo > a`;
  repo.plan({
    tasks: [
      { id: 'a', run, verify: 'printf "check%s\\n" ed' },
      { id: 'b', run: `${waitsAt('b')}; echo > b` },
    ],
  });
  const engine = repo.start();
  await repo.reached('a');
  const [logs, events] = [repo.start(['logs', 'a', '--follow']), repo.start(['events', '--json', '--follow'])];
  const heard = ['', ''];
  for (const [index, { stdout }] of [logs, events].entries()) {
    stdout.on('data', (chunk) => {
      heard[index] += chunk;
    });
  }
  await until(() => heard[0].includes('\nearly') && heard[1].includes('implementing'));

  repo.open('a');
  expect(await logs).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/\nearly ✓ late\n.*\nchecked$/) });
  repo.open('b');
  await engine;
  expect((await events).stdout).toBe((await repo.ashore('events', '--json')).stdout);
});

test('nothing that an agent or a plan says reaches the terminal as a control sequence', async () => {
  const noise = 'be\u001b[2J\u001b]0;title\u0007fore\u009b31m\u0008\r\u202eafter';
  const repo = await repoWith({ noise });
  repo.plan({
    attempts: 1,
    agents: { fails: { command: 'cat noise; cat noise >&2; exit 1' }, asks: { command: reports({ question: noise }) } },
    tasks: [
      { id: 'fails', agent: 'fails', title: noise },
      { id: 'asks', agent: 'asks', title: noise },
    ],
  });
  for (const args of [['run'], ['plan'], ['why', 'fails'], ['why', 'asks'], ['logs', 'fails'], ['status', '--json']]) {
    const { stdout, stderr } = await repo.ashore(...args);
    expect([args, stdout]).toEqual([args, expect.stringMatching(/fore.*after/s)]);
    expect([args, (stdout + stderr).match(/[^\P{Cc}\n]|\u202e/gu)]).toEqual([args, null]);
    if (args.includes('--json')) expect(JSON.parse(stdout).tasks[1].waiting.message).toBe(noise);
  }
});

test('a suggested command works from where it was given, and a reader that leaves does not end a run', async () => {
  const repo = await repoWith({ 'my plan.yaml': 'tasks: {id: a, run: exit 1}' });
  const from = (...args) => repo.start(args, { cwd: repo.scratch });
  const engine = from('run', '-C', 'repo', '-f', 'my plan.yaml');
  engine.stdout.destroy();
  expect((await engine).exitCode).toBe(1);
  const { stdout } = await from('-C', 'repo', '-f', 'my plan.yaml', 'status');
  expect(stdout).toContain("Next: ashore -C repo -f 'my plan.yaml' retry a");
});
