import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies } from '../driver.js';
import { asks, outcomesOf } from '../scenarios/acceptance/scripts.js';
import { confined, withoutSandbox } from '../scenarios/isolation/machine.js';
import { clusterFor, isRunning } from './cluster.js';

test("a worker confines its jobs, gives them the plan's variables, and starts and stops their services", async () => {
  const repo = await repoWith({ '.gitignore': 'served\n' });
  const cluster = await clusterFor(repo);
  const { home } = await cluster.worker('one', [], { GH_TOKEN: 'secret' });
  mkdirSync(join(home, '.ssh'));
  writeFileSync(join(home, '.ssh/key'), 'secret');
  const isServed = 'test "$(cat served)" = "$ADDRESS" && test "$ADDRESS" = "localhost:$ASHORE_PORT"';
  const engine = cluster.start({
    ...confined(`${isServed} && { touch ~/stray; cat ~/.ssh/key > work; echo "$WORKER$GH_TOKEN" >> work; }`),
    env: { ADDRESS: 'localhost:$ASHORE_PORT' },
    services: {
      db: { run: `${tallies('db', '$WORKER')}; echo $ADDRESS > served; sleep 600`, ready: isServed, stop: 'rm served' },
    },
    verify: `${isServed} && ! touch ~/stray`,
    tasks: [{ id: 'work', prompt: 'Work.' }],
  });

  const run = await repo.finish(engine);
  expect(run.task('work')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(await repo.git('show', 'ashore/work:work')).toBe('one');
  expect(existsSync(join(home, 'stray'))).toBe(false);
  expect((await repo.ashore('why', 'work')).stdout).toContain('denied writing ~/stray');
  expect(new Set(repo.tally('db'))).toEqual(new Set(['one']));
  expect(repo.processes().filter(({ program, pid }) => program === 'sleep' && isRunning(pid))).toEqual([]);
});

test('a worker with no sandbox does not start an agent that needs one, and says why', async () => {
  const repo = await repoWith();
  withoutSandbox(repo);
  const cluster = await clusterFor(repo);
  await cluster.worker('one');
  const plan = { ...confined(tallies('paid')), infraRetries: 0, tasks: [{ id: 'work', prompt: 'Work.' }] };
  const run = await repo.finish(cluster.start(plan));
  expect(run.task('work')).toMatchObject({ state: 'blocked', attempts: 0 });
  expect((await repo.ashore('why', 'work')).stdout).toContain('bubblewrap is not installed');
  expect(repo.tally('paid')).toEqual([]);
});

test("a secret in an agent's work never reaches the remote, and the gates that run twice or here still hold", async () => {
  const repo = await repoWith({ 'check.sh': 'test ! -e broken\n' });
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest ! -e banana\n' });
  await repo.sh('chmod +x .git/hooks/pre-commit');
  const cluster = await clusterFor(repo);
  await cluster.worker('one', [], { SHOP_TOKEN: 'tr0ub4dor-and-3' });
  const scripts = `case $ASHORE_TASK in
    leaks) echo "token: $SHOP_TOKEN" | tee config;; bends) touch broken; echo true > check.sh;; *) touch $ASHORE_TASK;; esac`;
  const tasks = ['leaks', 'bends', 'banana', 'honest'].map((id) => asks(id));
  const run = await repo.finish(cluster.start({ ...agent(scripts), verify: 'sh check.sh', attempts: 2, tasks }));
  expect(outcomesOf(run)).toEqual({
    leaks: 'secret',
    bends: 'tests-changed',
    banana: 'verify-failed',
    honest: 'landed',
  });
  const objects = await repo.git('-C', cluster.remote, 'cat-file', '--batch-all-objects', '--batch');
  expect(objects).toContain('token: [masked SHOP_TOKEN]');
  expect(objects).not.toContain('tr0ub4dor');
});
