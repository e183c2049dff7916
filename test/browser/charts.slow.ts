import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { chartKinds } from '../../machines/keys.js';
import { repoWith, until } from '../driver.js';
import { serve } from '../inspector.js';
import { link, untilLit } from './browser.js';
import { morning } from './morning.js';
import { inspect, testInBoth, visit } from './suite.js';

/** What is wrong with the charts as they are drawn: too large, too small to read, or with words outside their box. */
const flawsOf = (page) =>
  page.evaluate(() => {
    const [canvas, flaws] = [document.querySelector('.canvas') ?? document.documentElement, []];
    if (canvas.scrollHeight > innerHeight || canvas.scrollWidth > innerWidth) flaws.push('larger than the screen');
    if (canvas.matches('.canvas') && canvas.scrollHeight > canvas.clientHeight) flaws.push('larger than its pane');
    for (const state of document.querySelectorAll('.state')) {
      const [box, name, words] = [...state.querySelectorAll('rect, text')].map((each) => each.getBoundingClientRect());
      if (name.height < 12) flaws.push(`${state.dataset.path} is too small`);
      if (Math.max(name.right, words.right) > box.right) flaws.push(`${state.dataset.path} sticks out`);
      if (words.width > 0 && words.top < name.top + 5 && words.left < name.right)
        flaws.push(`${state.dataset.path} overlaps`);
    }
    return flaws;
  });

testInBoth(
  'the chart fits the screen, shows the path taken and what failed, and opens a check in place',
  async (browser) => {
    const { repo } = await morning();
    const page = await inspect(repo, 'task=discount&tab=chart', browser);
    const state = (path) => page.locator(`.state[data-path="${path}"]`);
    const history = page.getByRole('region', { name: 'History' });
    await untilLit(page, 'landed');
    expect(await flawsOf(page)).toEqual([]);
    expect(await state('accepting').locator('tspan').allTextContents()).toEqual(['✕', '✕', '✓']);
    expect(await page.locator('.edge.taken.bad[data-from=accepting][data-to=allocating]').count()).toBe(1);
    expect(await page.locator('.state[data-path^="executing."]').count()).toBe(0);
    const failures = await history.locator('.bad .words').allTextContents();
    expect(failures).toEqual([
      '`node test/cart.test.js` failed (exit 1)',
      'the review found: A discount over 100% gives a negative price',
    ]);

    await state('executing').click();
    await state('executing.remediating').getByText('the executor finished').last().waitFor();
    await link(page, /the review found/).click();
    await untilLit(page, 'accepting.reviewing');
    await page.keyboard.press('ArrowLeft');
    await untilLit(page, 'accepting.assessing');
    const address = await history.locator('[aria-current]').getAttribute('href');
    await until(() => page.evaluate((hash) => location.hash === hash, address));
    await page.reload();
    await untilLit(page, 'accepting.assessing');

    await link(page, /^review, /)
      .first()
      .click();
    await untilLit(page, 'failed');
    await link(page, /^reading, /).click();
    await untilLit(page, 'answered');
    await history.getByText('reviewer said fail, with 1 finding').first().waitFor();
    await untilLit(page, 'accepting');
    expect(await flawsOf(page)).toEqual([]);
    await link(page, 'Run chart').click();
    await untilLit(page, 'blocked');
  },
);

test("the demo's chart follows a failed check, a repair and a review, across the kill", async () => {
  const repo = await repoWith();
  const { url } = await serve(repo, ['demo', '--inspect'], { env: { TMPDIR: repo.scratch } });
  const page = await visit('about:blank');
  await page.addInitScript(() => {
    window.seen = [];
    const note = () => {
      const lit = document.querySelector('.state.active:not(.group)')?.dataset.path;
      const entry = `${document.querySelector('[data-testid=run-state]')?.textContent} ${lit}`;
      if (window.seen.at(-1) !== entry) window.seen.push(entry);
    };
    new MutationObserver(note).observe(document, {
      subtree: true,
      attributes: true,
      childList: true,
      characterData: true,
    });
  });
  await page.goto(url);
  await untilLit(page, 'landed');
  expect((await page.evaluate(() => window.seen)).join('\n')).toMatch(
    /running accepting.verifying.*interrupted executing.remediating.*running accepting.reviewing.*executing.remediating.*accepting.reviewing.*landed/s,
  );
});

test('every exported chart reads at 1440 by 900', async () => {
  const repo = await repoWith(null);
  const page = await visit('about:blank');
  await page.unrouteAll();
  for (const kind of chartKinds) {
    const path = join(repo.scratch, `${kind}.svg`);
    writeFileSync(path, (await repo.ashore('chart', kind, '--format', 'svg')).stdout);
    await page.goto(`file://${path}`);
    expect(await page.locator('.state').count()).toBeGreaterThan(4);
    expect([kind, ...(await flawsOf(page))]).toEqual([kind]);
  }
});
