import { expect, test } from '@jest/globals';
import { agent, reports, repoWith, touches, waitsAt } from '../driver.js';
import { button, choose, decide, link, row, untilAt, untilRunIs } from './browser.js';
import { morning, question } from './morning.js';
import { inspect, testInBoth } from './suite.js';

const decisionsOf = async (repo, task) =>
  (await repo.ashore('why', task, '--json')).json.story.flatMap(({ type, decision, detail }) =>
    type === 'decision' ? `${decision} ${detail}`.trim() : [],
  );

testInBoth('a morning of triage: each decision has its receipt, and takes effect', async (browser) => {
  const { repo } = await morning();
  const page = await inspect(repo, 'task=shipping', browser);
  const need = page.getByRole('region', { name: 'Where it stands' });
  expect(await need.locator('.prose').innerText()).toBe(question);
  await page.getByLabel('Your answer').fill('Over 50 euros.');
  await page.keyboard.press('Enter');
  await page.keyboard.type('Convert the rest.');
  await page.keyboard.press('Control+Enter');
  await page
    .getByTestId('receipt')
    .getByText('shipping has its answer. The work goes on when an engine starts.')
    .waitFor();

  await choose(page, 'tax');
  expect(await need.innerText()).toMatch(/blocked after 1 attempt.*AssertionError.*expected: 500/s);
  expect(await button(page, 'Waive this finding').count()).toBe(0);
  await page.getByLabel('A note for its agent').fill('Keep the total in cents.');
  await decide(page, 'Retry', 'tax will be tried again');
  await choose(page, 'rounding');
  await decide(page, 'Recheck', 'rounding will be tried again');
  await choose(page, 'strays');
  await decide(page, 'Waive this finding', 'Waived. strays goes on');
  await choose(page, 'payments');
  await page.getByLabel('Another agent').fill('nobody');
  await button(page, 'Retry').click();
  await page.getByRole('alert').getByText('There is no agent "nobody"').waitFor();
  await button(page, 'Skip…').click();
  await page.getByLabel('Why, for the record').fill('No key.');
  await decide(page, 'Yes, skip it', 'payments is skipped');
  expect(await page.getByRole('alert').count()).toBe(0);

  await choose(page, 'currency');
  await button(page, 'Steer…').click();
  await page.keyboard.type('Use the bank.');
  await decide(page, 'Send to its agent', 'currency will read that');
  await choose(page, 'preview');
  await decide(page, 'Pass the step', 'The step of preview has its signal');
  await choose(page, 'newsletter');
  await need.getByText('the mail server is down', { exact: true }).waitFor();
  await decide(page, 'Waive this finding', 'Waived. Any further steps');
  await choose(page, 'reports');
  await page.getByRole('spinbutton').fill('5');
  await decide(page, 'Raise the budget', 'Set for reports');
  await need.getByText('the budget has been set anew').waitFor();
  await choose(page, 'banner');
  await decide(page, /^Approve/, 'banner is approved');
  await choose(page, 'footer');
  await page.getByLabel('What its agent should change').fill('Hm');
  expect(await button(page, /^Approve/).isDisabled()).toBe(true);
  await page.getByLabel('What its agent should change').fill('');
  await decide(page, 'Reject', /^footer is rejected, and blocked.$/);
  await page.getByRole('searchbox').fill('accounts add');
  await choose(page, 'accounts');
  await button(page, 'Revert…').click();
  await decide(page, 'Yes, revert it', 'The revert of accounts is queued');
  expect(await page.evaluate(() => [window.hacked, document.querySelectorAll('body img, body script').length])).toEqual(
    [undefined, 0],
  );

  const run = await repo.run();
  const ids = ['shipping', 'checkout', 'strays', 'preview', 'reports', 'banner', 'payments', 'footer', 'accounts'];
  expect(ids.map((id) => run.task(id).reason?.kind ?? run.task(id).state)).toEqual([
    ...Array(6).fill('landed'),
    'skipped',
    'rejected',
    'reverted',
  ]);
  expect(run.task('newsletter').steps[0].state).toBe('waived');
  expect(
    await Promise.all(['shipping', 'tax', 'rounding', 'currency', 'payments'].map((id) => decisionsOf(repo, id))),
  ).toEqual([
    ['answer Over 50 euros.\nConvert the rest.'],
    ['retry Keep the total in cents.'],
    ['recheck'],
    ['steer Use the bank.'],
    ['skip No key.'],
  ]);
});

test('a draft survives a reload, and is not offered to the next question, even in the same words', async () => {
  const repo = await repoWith();
  await repo.run({
    ...agent(reports({ question: 'Which colour?' })),
    tasks: ['a', 'b'].map((id) => ({ id, prompt: id })),
  });
  const page = await inspect(repo, 'task=a');
  const answer = page.getByLabel('Your answer');
  await answer.fill('Blue,\nI think');
  await page.reload();
  expect(await answer.inputValue()).toBe('Blue,\nI think');
  await choose(page, 'b');
  expect(await answer.inputValue()).toBe('');
  await choose(page, 'a');
  expect(await answer.inputValue()).toBe('Blue,\nI think');

  await repo.ashore('answer', 'a', 'Red');
  await repo.run();
  await page.locator('.story li', { hasText: 'the executor asked' }).nth(1).waitFor();
  await untilAt(page, 'question');
  expect(await answer.inputValue()).toBe('');
  await page.getByText(/Not sent, for an earlier decision:\s+Blue,\s+I think/).waitFor();
});

test('decisions reach a live engine, which the page can stop', async () => {
  const repo = await repoWith();
  const steps = [{ id: 'look', at: 'accept', run: 'true', wait: true }];
  const tasks = [
    ...['slow', 'slower'].map((id) => ({ id, run: waitsAt(id) })),
    touches('seen', { steps }),
    { id: 'broken', run: 'false' },
    touches('after', { needs: 'broken' }),
  ];
  repo.plan({ jobs: 4, tasks });
  const engine = repo.start();
  await repo.reached('slow');
  const page = await inspect(repo, 'task=seen');
  await page.getByLabel('What you found').fill('The page is blank.');
  await decide(page, 'Fail the step', 'The running engine goes on with it.');
  await page.getByRole('region', { name: 'Where it stands' }).getByText('It is blocked').waitFor();
  await choose(page, 'broken');
  await button(page, 'Skip…').click();
  await page.getByLabel('Give up the tasks that depend on it too').check();
  await decide(page, 'Yes, skip it', 'broken, after are skipped');
  await choose(page, 'slow');
  await button(page, 'Cancel…').click();
  await decide(page, 'Yes, cancel it', 'slow is cancelled');
  await link(page, 'Overview').click();
  await button(page, 'Stop the engine…').click();
  await decide(page, 'Yes, stop it', 'The work of slower is kept');
  await untilRunIs(page, 'interrupted');
  const run = await repo.finish(engine);
  expect([run.exitCode, run.task('slow').reason.kind, run.task('seen').reason.message]).toEqual([
    130,
    'cancelled',
    expect.stringContaining('The page is blank.'),
  ]);
});

async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

test('a second click approves nothing else, and a button that comes under the pointer is off at first', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [...'abc'].map((id) => touches(id, { approve: true })) });
  const page = await inspect(repo, 'task=a');
  await page.clock.install();
  const approve = button(page, /^Approve/);
  const place = await middleOf(approve);
  await page.mouse.dblclick(...place);
  await approve.waitFor({ state: 'detached' });
  await page.mouse.click(...place);
  expect(await row(page, 'a').getAttribute('aria-current')).toBe('true');

  await page.clock.pauseAt(Date.now() + 3_600_000);
  await page.keyboard.press('j');
  // Effects wait for a frame, which the paused clock must give.
  while ((await approve.count()) === 0) await page.clock.runFor(20);
  expect(await approve.isDisabled()).toBe(true);
  await page.mouse.click(...place);
  await page.clock.runFor(1000);
  expect(await approve.isDisabled()).toBe(false);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect(await approve.isEnabled()).toBe(true);
  await repo.run();
  expect(await repo.landedOn()).toEqual(['a']);
});
