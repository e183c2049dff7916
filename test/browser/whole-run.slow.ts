import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { agent, reports, repoWith, touches, waitsAt } from '../driver.js';
import { closeHosts, hosts } from '../scenarios/forge/hosts.js';
import { teamOn } from '../scenarios/forge/team.js';
import { button, choose, decide, link, overflowsOf, row, sizes, untilRunIs, violationsOf } from './browser.js';
import { markup } from './morning.js';
import { inspect } from './suite.js';

afterAll(closeHosts);

const edge = (page, ends) => page.locator(`[data-edge="${ends}"]`);

test('the graph follows edits to the plan, with an engine and without, and the timeline marks the critical path', async () => {
  const repo = await repoWith();
  const held = { id: 'a', run: `${waitsAt('a')}; touch a` };
  repo.plan({ jobs: 1, tasks: [held, touches('b')] });
  const page = await inspect(repo, 'view=graph');
  await page.waitForSelector('[data-task=b]');
  repo.plan({ jobs: 1, tasks: [held, touches('b', { needs: 'a' }), touches('c', { needs: 'b' })] });
  await edge(page, 'b c').waitFor({ state: 'attached' });
  repo.write({ 'ashore.yaml': 'tasks: [' });
  await page.keyboard.press('o');
  await page.getByText(/ashore.yaml:1/).waitFor();
  repo.plan({ jobs: 1, tasks: [held, touches('b', { needs: 'a' }), touches('c', { needs: 'b' })] });
  await page.getByText(/ashore.yaml:1/).waitFor({ state: 'detached' });

  const engine = repo.start();
  await repo.reached('a');
  await link(page, 'Graph').click();
  repo.plan({ jobs: 1, tasks: [held, touches('b', { needs: 'c' }), touches('c', { needs: 'a' })] });
  await edge(page, 'c b').waitFor({ state: 'attached' });
  expect(await edge(page, 'b c').count()).toBe(0);
  repo.open('a');
  await engine;
  await link(page, 'Timeline').click();
  await page.getByText('3 of 3 landed').waitFor();
  expect(await page.locator('.timeline .who').allTextContents()).toEqual(['◆ a', '◆ c', '◆ b']);
});

test("logs are live, for a task and for the run, and a real agent's recorded output reads as words", async () => {
  const repo = await repoWith();
  const programs = ['claude', 'codex', 'gemini', 'opencode', 'pi'];
  mkdirSync(join(repo.scratch, 'bin'));
  for (const program of programs) {
    const [path, recording] = [
      join(repo.scratch, 'bin', program),
      resolve(`test/fixtures/agent-events/${program}/success.jsonl`),
    ];
    writeFileSync(path, `#!/bin/sh\ncat > /dev/null; touch ${program}.txt; grep -v recorded-exit '${recording}'\n`);
    chmodSync(path, 0o755);
  }
  const keys = Object.fromEntries(['ANTHROPIC', 'OPENAI', 'GEMINI'].map((name) => [`${name}_API_KEY`, 'fake']));
  Object.assign(repo.env, { PATH: `${repo.scratch}/bin:${process.env.PATH}`, ...keys });
  const loud = {
    id: 'loud',
    run: `printf '\\033[31m%s\\033[0m\\nsame\\n' '${markup}'; ${waitsAt('loud')}; echo same; ${waitsAt('never')}`,
  };
  repo.plan({
    sandbox: 'off',
    verify: 'true',
    jobs: 3,
    tasks: [loud, ...programs.map((id) => ({ id, agent: id, prompt: 'Write hello.txt' }))],
  });
  repo.start();
  await repo.reached('loud');
  const page = await inspect(repo, 'view=logs');
  await page.locator('.logs pre', { hasText: markup }).waitFor();
  await choose(page, 'loud');
  await link(page, 'Log').click();
  await page.locator('.logs pre', { hasText: markup }).waitFor();
  repo.open('loud');
  await page.locator('.logs pre', { hasText: /same\s+same/ }).waitFor();
  const whole = new URL(await link(page, /whole log/).getAttribute('href'), page.url());
  expect(await (await fetch(whole)).text()).toMatch(/^── executor .*\(running\)\n<img .*script>\nsame\nsame\n$/s);

  await page.getByText('5 of 6 landed').waitFor();
  for (const program of programs) {
    await choose(page, program);
    const output = await page.locator('.logs pre').first().innerText();
    expect([program, output]).toEqual([program, expect.stringMatching(/hello.txt.*\n.*Done: wrote hello.txt/s)]);
    expect(output).not.toContain('{"type"');
  }
});

test('the spend is shown against the budget, and raising that lets the waiting tasks go on', async () => {
  const repo = await repoWith();
  const tasks = [...'abc'].map((id) => ({ id, prompt: id }));
  await repo.run({
    ...agent(`touch $ASHORE_TASK; ${reports({ usage: { usd: 1.5 } })}`),
    jobs: 1,
    budget: { usd: 1, per: 'month' },
    tasks,
  });
  const page = await inspect(repo, 'view=spend');
  await page.getByText('Spent $1.50 of $1.00 this month').waitFor();
  expect(await page.getByRole('row').nth(1).innerText()).toMatch(/a\s+implement\s+scripted\s+0\s+\$1.50/);
  await link(page, 'Overview').click();
  await page.getByRole('spinbutton').fill('10');
  await decide(page, 'Raise the budget', 'Set.');
  await decide(page, 'Start the engine', 'The engine has started');
  await untilRunIs(page, 'done');
  await page.getByText('Spent $4.50 of $10.00 this month').waitFor();
});

test("a source's entries, the deliveries and past runs are shown, and a past run opens for reading", async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('old')] });
  await repo.ashore('finish');
  const listed = {
    tasks: [
      { id: 'from-source', title: markup, prompt: 'Do it' },
      { id: 'held', prompt: 'Wait', needs: 'elsewhere' },
    ],
  };
  writeFileSync(join(repo.scratch, 'list.json'), JSON.stringify(listed));
  await repo.run({ ...agent('touch $ASHORE_TASK'), source: { command: 'cat "$SCRATCH/list.json"' } });
  const page = await inspect(repo, 'view=sources');
  const main = page.locator('.pane');
  await main.getByText(markup).waitFor();
  expect(await main.innerText()).toMatch(/1 task from the command cat.*Not started.*held.*elsewhere.*from-source/s);
  await link(page, 'Deliveries').click();
  await main.getByText('1 task only on ashore/work').waitFor();
  await repo.ashore('finish', '--landed');
  await main.getByRole('row', { name: /main at \w+.*from-source/ }).waitFor();

  await link(page, 'Past runs').click();
  await main
    .getByRole('row', { name: /finished/ })
    .getByRole('link')
    .click();
  await untilRunIs(page, 'finished');
  await choose(page, 'old');
  await link(page, 'Diff').click();
  await page.locator('.line.added', { hasText: 'old' }).waitFor();
  await link(page, 'Story').click();
  await main.getByText('landed as').waitFor();
  expect(await button(page, /Revert|Start/).count()).toBe(0);
  await link(page, 'Go to the present run').click();
  await row(page, 'from-source').waitFor();
});

test("an issue's pull request is linked from its task, the sources and the deliveries, and followed until it is merged", async () => {
  const { repo, host, pullOf } = await teamOn(hosts[0]);
  await host.label(await host.openIssue({ title: 'Add a cart', body: 'Run: echo cart > cart' }));
  const [{ id, source, delivery }] = (await repo.run({ source: { label: 'ashore' } })).tasks;
  const page = await inspect(repo, 'view=sources', { viewport: sizes.phone });
  expect(await link(page, source.url).getAttribute('href')).toBe(source.url);
  await link(page, id).click();
  await link(page, delivery.url).waitFor();
  await link(page, 'Chart').click();
  await page.getByRole('region', { name: 'History' }).getByText('its pull request is open').waitFor();
  await page.getByRole('combobox').selectOption('Deliveries');
  await page.getByText(`Commit ${delivery.checked.commit.slice(0, 10)} was checked`).waitFor();
  expect([await violationsOf(page), await overflowsOf(page)]).toEqual([[], []]);
  await host.merge((await pullOf('Add a cart')).number);
  await repo.run();
  await page.getByText(/Merged as \w+, the tree that was checked/).waitFor();
});
