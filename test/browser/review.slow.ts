import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith } from '../driver.js';
import { button, decide, link, untilAt } from './browser.js';
import { markup } from './morning.js';
import { inspect, testInBoth } from './suite.js';

const file = (page, path) => page.locator(`[data-file="${path}"]`);
const findingsGivenIn = (repo, attempt) =>
  JSON.parse(readFileSync(join(repo.scratch, `packet-${attempt}`), 'utf8')).findings;

const files = {
  'schema.sql': 'SELECT 1;\n-- comment\nSELECT 2;\n',
  'test/cart.test.js': 'test();\n',
  'app.js': '/* A\n   note */\nlet a = 1;\n',
};
const edits = `cp "$ASHORE_PACKET" "$SCRATCH/packet-$ASHORE_ATTEMPT"; printf 'SELECT 1;\\nSELECT 2;\\n' > schema.sql; echo "more($ASHORE_ATTEMPT);" >> test/cart.test.js; echo 'const b = \`${markup}\`;' >> app.js`;
const plan = (more) => ({ ...agent(edits), tasks: [{ id: 'cart', prompt: 'Do it', approve: true, ...more }] });

testInBoth(
  'a review shows the checks first, takes comments on lines to the agent, and approves the commit on screen',
  async (browser) => {
    const repo = await repoWith(files);
    const first = (await repo.run(plan())).task('cart').work;
    const page = await inspect(repo, 'task=cart', browser);
    await file(page, 'schema.sql').locator('.line.removed', { hasText: '-- comment' }).waitFor();
    expect(await page.locator('.file-list button').allInnerTexts()).toEqual([
      expect.stringMatching(/^cart.test.js\s+\+1 −0\s+edits the checks/),
      expect.stringMatching(/^app.js\s+\+1 −0/),
      expect.stringMatching(/^schema.sql\s+\+0 −1/),
    ]);
    await file(page, 'app.js').locator('.added .hljs-string', { hasText: markup }).waitFor();
    expect(await file(page, 'app.js').locator('.hljs-comment').allTextContents()).toEqual(['/* A', '   note */']);
    const numbers = file(page, 'schema.sql').locator('.numbers span');
    expect(await numbers.evaluateAll((all) => all.map(({ dataset }) => dataset.number ?? ''))).toEqual([
      '1',
      '1',
      '2',
      '',
      '3',
      '2',
    ]);
    await button(page, /^test\/cart.test.js/).click();
    await file(page, 'test/cart.test.js').locator('.line').first().waitFor({ state: 'detached' });

    await file(page, 'app.js').getByRole('button', { name: 'Comment on line 4' }).click();
    await page.keyboard.type('Escape this.');
    await page.keyboard.press('Enter');
    await page.keyboard.type('It is markup.');
    await button(page, 'Comment on removed line 2').click();
    await page.keyboard.type('Keep the comment.');
    await page.reload();
    expect(await button(page, `Approve ${first.slice(0, 10)}`).isDisabled()).toBe(true);
    await decide(page, 'Reject with 2 comments', 'cart goes back for a repair');

    const second = (await repo.run()).task('cart').work;
    expect(findingsGivenIn(repo, 2).sort((a, b) => a.file.localeCompare(b.file))).toMatchObject([
      {
        file: 'app.js',
        line: 4,
        commit: first,
        evidence: `Escape this.\nIt is markup.\n\nThe line: const b = \`${markup}\`;`,
      },
      { file: 'schema.sql', line: 2, evidence: 'Keep the comment.\n\nThe line, which the change removes: -- comment' },
    ]);
    await untilAt(page, 'approving');
    await page.getByText(`The task has a newer one, ${second.slice(0, 10)}`).waitFor();
    expect(await button(page, `Approve ${first.slice(0, 10)}`).isDisabled()).toBe(true);
    expect(await page.getByText('more(2)').count()).toBe(0);
    await button(page, 'Show the newer commit').click();
    await page.getByText('more(2)').waitFor();
    await page.getByText('commented: Keep the comment.').waitFor();
    await decide(page, `Approve ${second.slice(0, 10)}`, 'cart is approved');
    expect((await repo.run()).states()).toEqual(['landed']);
    expect(await page.evaluate(() => window.hacked)).toBeUndefined();
  },
);

test("comments on a blocked task's work go with its retry, and one on an older commit is kept in sight", async () => {
  const repo = await repoWith(files);
  await repo.run(plan({ attempts: 1, verify: 'false' }));
  const page = await inspect(repo, 'task=cart&tab=diff');
  const comment = async (text) => {
    await file(page, 'app.js').getByRole('button', { name: 'Comment on line 3' }).click();
    await page.keyboard.type(text);
  };
  await comment('Start at zero.');
  await link(page, 'Story').click();
  await decide(page, 'Retry with 1 comment', 'cart will be tried again');
  await repo.run();
  expect(findingsGivenIn(repo, 2)).toMatchObject([{ source: 'check' }, { file: 'app.js', line: 3 }]);

  await link(page, 'Diff').click();
  await page.getByText('more(2)').waitFor();
  await comment('Too late.');
  await repo.ashore('retry', 'cart');
  await repo.run();
  await button(page, 'Show the newer commit').click();
  await page.getByText(/Not sent, on app.js:3 of commit \w+:\s+Too late./).waitFor();
});

test('every file and every line of a large diff can be reached, and is fetched only then', async () => {
  const repo = await repoWith();
  const run =
    'mkdir many; for n in $(seq 1000 2499); do seq $n $((n + 9)) > many/$n.txt; done; seq 110000 > big.txt; echo the end > zebra.txt';
  await repo.run({ tasks: [{ id: 'large', run, approve: true }] });
  const page = await inspect(repo, 'task=large');
  await page.getByText('1,502 files +125,001').waitFor();
  await file(page, 'many/1000.txt').getByText('1009').waitFor();

  const scrollToEnd = (selector) => page.locator(selector).evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await scrollToEnd('.file-list');
  await page.locator('.file-list').getByRole('button', { name: 'zebra.txt' }).click();
  await file(page, 'zebra.txt').getByText('the end').waitFor();
  await page.locator('.file-list').evaluate((list) => list.scrollTo(0, 0));
  await page.locator('.file-list').getByRole('button', { name: 'big.txt' }).click();
  await file(page, 'big.txt').getByText('499', { exact: true }).waitFor();
  await button(page, 'Later rows').click();
  await file(page, 'big.txt').getByText('100000').waitFor();
  await file(page, 'big.txt').evaluate((article) => article.scrollIntoView({ block: 'end' }));
  await file(page, 'big.txt').getByText('110000').waitFor();
  expect(await page.locator('.line').count()).toBeLessThan(2000);
  expect(await page.evaluate(() => performance.getEntriesByType('resource').length)).toBeLessThan(100);
});
