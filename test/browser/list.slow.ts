import { expect, test } from '@jest/globals';
import { repoWith, touches, until } from '../driver.js';
import { button, decide, row } from './browser.js';
import { longId, morning } from './morning.js';
import { inspect, testInBoth } from './suite.js';

const idsIn = (page) => page.locator('[data-row]').evaluateAll((rows) => rows.map(({ dataset }) => dataset.row));
const untilListed = (page, ids) =>
  until(async () => String(await idsIn(page)) === String(ids), `the list to be ${ids}`);
const untilSelected = (page, id) => page.waitForSelector(`[data-row="${id}"][aria-current]`);

testInBoth(
  'all that needs a person is in view, by how much it holds up, and keys, search and filters reach the rest',
  async (browser) => {
    const { repo } = await morning();
    const page = await inspect(repo, '', browser);
    await button(page, 'Needs you 17').waitFor();
    await row(page, 'reports').waitFor();
    expect((await idsIn(page)).slice(0, 3)).toEqual(['shipping', 'search', 'tax']);
    expect(await row(page, 'shipping').innerText()).toContain('holds up 4');
    const [last, list] = await Promise.all(
      [row(page, 'reports'), page.locator('.rows')].map((each) => each.boundingBox()),
    );
    expect((await idsIn(page)).indexOf('reports')).toBe(16);
    expect(last.y + last.height).toBeLessThanOrEqual(list.y + list.height);
    expect(
      await row(page, longId)
        .locator('b')
        .evaluate((id) => id.scrollWidth <= id.clientWidth),
    ).toBe(true);

    // A task that has been answered keeps its place, so `j` goes on to the next one that waits.
    await page.keyboard.press('j');
    await page.getByText('Its agent asks').waitFor();
    await page.keyboard.press('r');
    await page.keyboard.type('jk?/');
    await decide(page, 'Answer', 'shipping has its answer');
    await button(page, 'Needs you 16').waitFor();
    await page.keyboard.press('j');
    await untilSelected(page, 'search');
    expect((await idsIn(page))[0]).toBe('search');

    await page.keyboard.press('/');
    await page.keyboard.type('PROVIDER handles');
    await untilListed(page, ['currency', 'gift-cards', 'returns']);
    await button(page, 'All 3').waitFor();
    await page.keyboard.press('Enter');
    await untilSelected(page, 'currency');
    await page.getByRole('searchbox').fill('');
    await button(page, 'Blocked 5').click();
    await untilListed(page, ['tax', 'rounding', 'bundles', 'strays', 'payments']);
    await until(() => page.evaluate(() => location.hash.includes('show=blocked')));
    await page.reload();
    await untilListed(page, ['tax', 'rounding', 'bundles', 'strays', 'payments']);

    await page.keyboard.press('?');
    await page.getByRole('dialog').getByText('the next and the previous task').waitFor();
    await page.keyboard.press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
  },
);

test('of 10,000 tasks only those in sight are drawn, and the last one has its buttons', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: Array.from({ length: 10_000 }, (_, n) => touches(`t${n}`, { needs: n < 3 ? [] : `t${n - 3}` })) });
  const page = await inspect(repo, 'view=graph&task=t9998');
  await page.waitForSelector('[data-task=t9998][aria-current]');
  await page.keyboard.press('j');
  await page.waitForSelector('[data-task=t9999][aria-current]');
  await untilSelected(page, 't9999');
  expect(await page.locator('.node, .row').count()).toBeLessThan(150);

  await page.getByRole('searchbox').fill('t5000');
  await page.keyboard.press('Enter');
  await button(page, 'Cancel…').click();
  await decide(page, 'Yes, cancel it', 't5000 is cancelled');
  await page.getByRole('searchbox').fill('');
  await row(page, 't5000').getByText('holds up 1,666').waitFor({ state: 'attached' });
  expect((await idsIn(page))[0]).toBe('t5000');
});
