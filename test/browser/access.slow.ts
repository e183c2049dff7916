import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { button, choose, decide, link, overflowsOf, sizes, untilLit, violationsOf } from './browser.js';
import { longId, longPath, morning, question } from './morning.js';
import { inspect } from './suite.js';

/** Each view, and something that it shows once it is complete. */
const views = {
  '': '.row',
  'view=overview': 'table',
  'view=graph': '.node',
  'view=timeline': '.track',
  'view=logs': 'text=No job is running',
  'view=deliveries': 'text=delivered nothing yet',
  'view=spend': 'table',
  'view=chart': '.visit',
  'view=history': 'table',
  'task=shipping': '.story',
  'task=strays': '.story',
  'task=reports': '.story',
  'task=discount': '.story',
  [`task=${longId}&tab=log`]: '.logs',
  'task=search': '.hljs-comment',
  'task=tax&tab=chart': '.visit',
  'task=discount&tab=chart': '.visit',
  'task=nothing': 'text=has no task',
};

test.each(Object.keys(sizes))(
  'on a %s, every view and the report fit, and pass axe in light and dark',
  async (size) => {
    const { repo } = await morning();
    const page = await inspect(repo, '', { viewport: sizes[size] });
    async function flawsOf(name) {
      await page.emulateMedia({ colorScheme: 'light' });
      const flaws = [...(await violationsOf(page)), ...(await overflowsOf(page))];
      // Only the colours differ in the dark.
      await page.emulateMedia({ colorScheme: 'dark' });
      return [...flaws, ...(await violationsOf(page, { runOnly: ['color-contrast', 'link-in-text-block'] }))].map(
        (flaw) => `${name}: ${flaw}`,
      );
    }
    const flaws = [];
    for (const [view, sign] of Object.entries(views)) {
      await page.evaluate(
        (hash) =>
          new Promise((resolve) => {
            addEventListener('hashchange', () => requestAnimationFrame(resolve));
            location.hash = `${hash}&q=`;
          }),
        view,
      );
      await page.waitForSelector(sign);
      flaws.push(...(await flawsOf(view)));
    }
    await page.keyboard.press('?');
    await page.getByRole('dialog').waitFor();
    flaws.push(...(await flawsOf('the help sheet')));

    const report = join(repo.scratch, 'report.html');
    await repo.ashore('report', '--out', report);
    await page.unrouteAll();
    await page.goto(`file://${report}`);
    expect([...flaws, ...(await flawsOf('the report'))]).toEqual([]);
    expect(await page.locator('body').innerText()).toContain(question);
    expect(await page.evaluate(() => [window.hacked, document.querySelectorAll('img, script, a').length])).toEqual([
      undefined,
      0,
    ]);
  },
);

test('on a phone, a task is found in the list, reviewed and approved', async () => {
  const { repo } = await morning();
  const page = await inspect(repo, '', { viewport: sizes.phone });
  await choose(page, 'search');
  await button(page, 'Files').click();
  await page
    .locator('.file-list')
    .getByRole('button', { name: /a_file_with/ })
    .click();
  await page.locator(`[data-file="${longPath}"] .line.added`).waitFor();
  expect(await overflowsOf(page)).toEqual([]);
  await decide(page, /^Approve/, 'search is approved');
  await link(page, 'Tasks').click();
  await choose(page, 'tax');
  await link(page, 'Chart').click();
  await untilLit(page, 'blocked');
  await page.getByRole('combobox').selectOption('Budget');
  await page.getByText('in all').waitFor();
  expect(await overflowsOf(page)).toEqual([]);
});
