import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, cli, reports, repoWith, touches, until, waitsAt } from '../driver.js';
import { serve } from '../inspector.js';
import { button, choose, decide, link, untilAt, untilLit, untilRunIs } from './browser.js';
import { inspect, testInBoth, visit } from './suite.js';

test('the page says that no engine is running, and starts one that outlives the inspector', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [{ id: 'a', run: `${waitsAt('a')}; touch a` }] });
  const { url, server } = await serve(repo);
  const page = await visit(url);
  await page.getByText('No engine is running, and the run has not begun.').waitFor();
  await decide(page, 'Start the engine', 'The engine has started, as process');
  await page.getByText('An engine is running.').waitFor();
  await repo.reached('a');
  await repo.kill(server);
  repo.open('a');
  expect((await repo.ashore('wait')).exitCode).toBe(0);
  expect(await repo.landedOn()).toEqual(['a']);
});

test('an engine that is refused says why', async () => {
  const repo = await repoWith();
  repo.plan({ base: 'nowhere', tasks: [touches('a')] });
  const page = await inspect(repo);
  await button(page, 'Start the engine').click();
  await page.getByRole('alert').getByText('nowhere').waitFor();
});

testInBoth('every pane that was opened in an outage recovers, and no error is left', async (browser) => {
  const repo = await repoWith();
  await repo.run({
    ...agent(`echo thinking; echo one > a; ${reports({ question: 'Which?' })}`),
    tasks: [{ id: 'a', prompt: 'Ask' }],
  });
  let { url, server } = await serve(repo);
  const page = await visit(`${url}#task=a`, browser);
  await page.getByLabel('Your answer').fill('That one');
  const panes = {
    Diff: () => page.locator('.line.added', { hasText: 'one' }).waitFor(),
    Chart: () => untilLit(page, 'executing.waiting.question'),
    Log: () => page.locator('.logs', { hasText: 'thinking' }).waitFor(),
    'Past runs': () => page.getByText('work (this one)').waitFor(),
  };
  for (const [name, untilShown] of Object.entries(panes)) {
    await repo.kill(server);
    await page.getByRole('alert').getByText('The inspector does not answer').waitFor();
    if (name === 'Diff') expect(await button(page, 'Answer').isDisabled()).toBe(true);
    await link(page, name).click();
    await page.getByText('This is shown once the inspector answers again.').waitFor();
    ({ server } = await serve(repo));
    await untilShown();
    await untilRunIs(page, 'waiting');
    expect(await page.getByRole('alert').count()).toBe(0);
  }
  await page.keyboard.press('k');
  expect(await page.getByLabel('Your answer').inputValue()).toBe('That one');

  await repo.kill(server);
  rmSync(join(repo.dir, '.git/ashore/.tokens/work'));
  await serve(repo);
  await page.getByRole('alert').getByText('Open the address that "ashore inspect" printed.').waitFor();
});

test('an address with an unknown task or run says so, and the addresses of the first release still open', async () => {
  const repo = await repoWith();
  await repo.run({ verify: 'true', tasks: [touches('checkout')] });
  const { url } = await serve(repo);
  const page = await visit(`${url}#task=chekout&tab=log`);
  await page.getByText('This run has no task “chekout”').waitFor();
  await page.locator('.pane').getByRole('link', { name: 'checkout' }).click();
  await untilAt(page, 'landed');

  const events = (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  const { machine, seq } = events.find(({ kind, task, path }) => kind === 'check' && task && path === 'running');
  await page.goto(`${url}#view=spend&task=checkout&tab=chart&${new URLSearchParams({ machine, at: seq })}`);
  await untilLit(page, 'running');
  await page.goto(`${url}#task=&tab=chart`);
  await untilLit(page, 'done');
  await page.goto(`${url}&run=nothing`);
  await page.getByText('This repository has no run "nothing".').waitFor();
  await link(page, 'Go to the present run').click();
  await untilRunIs(page, 'done');
});

test('tabs in the background leave the connections to the one in front, and catch up when they return', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a', { approve: true })] });
  const first = await inspect(repo, 'task=a');
  const setHidden = (page, hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
  const tabs = [first];
  while (tabs.length < 8) {
    await untilAt(tabs.at(-1), 'approving');
    await setHidden(tabs.at(-1), true);
    tabs.push(await first.context().newPage());
    await tabs.at(-1).goto(first.url());
  }
  await decide(tabs.at(-1), /^Approve/, 'a is approved');
  await until(async () => (await first.title()).startsWith('work is'));
  await setHidden(tabs[3], false);
  await untilAt(tabs[3], 'landing');
});

/** Runs ashore at a terminal. `press` types there. */
function atTerminal(repo, ...args) {
  const script = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
  const terminal = repo.exec('python3', ['-c', script, process.execPath, cli, ...args], {
    stdin: 'pipe',
    reject: false,
  });
  let screen = '';
  terminal.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  const stays = (times) => until(() => [...screen.matchAll(/The inspector stays at (\S+)\s/g)][times - 1]?.[1]);
  return { ended: terminal, stays, press: (keys) => terminal.stdin.write(keys) };
}

test('`run --inspect` at a terminal stays while something waits, and goes on with those flags that still hold', async () => {
  const repo = await repoWith();
  const paid = [...'cdef'].map((id, index) => ({ id, prompt: id, needs: 'bcde'[index] }));
  const tasks = [touches('a', { approve: true }), touches('b', { approve: true, needs: 'a' }), ...paid];
  repo.plan({ ...agent(`touch $ASHORE_TASK; ${reports({ usage: { usd: 2 } })}`), tasks });
  const first = atTerminal(repo, 'run', '--inspect', '--no-open', '--budget', '1');
  const page = await visit(`${await first.stays(1)}#task=a`);
  await decide(page, /^Approve/, 'a is approved');
  await first.stays(2);
  await repo.ashore('approve', 'b');
  await first.stays(3);
  expect((await repo.status()).task('d').waiting.message).toContain('budget of $1.00');
  await choose(page, 'd');
  await page.getByRole('spinbutton').fill('3');
  await decide(page, 'Raise the budget', 'The engine goes on in the terminal');
  await first.stays(4);
  await repo.ashore('set', 'budget=5');
  await first.stays(5);
  expect(await repo.landedOn()).toEqual([...'abcde']);
  first.press('\u0003');
  expect((await first.ended).exitCode).toBe(3);

  const second = atTerminal(repo, 'run', '--inspect', '--no-open');
  await second.stays(1);
  await repo.ashore('skip', 'f');
  expect((await second.ended).exitCode).toBe(0);
  repo.plan({ tasks: [touches('g', { approve: true })] });
  expect((await repo.run(undefined, '--inspect', '--no-open')).exitCode).toBe(3);
});
