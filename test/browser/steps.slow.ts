import { afterAll, expect, test } from '@jest/globals';
import { repoWith, touches } from '../driver.js';
import { serve } from '../inspector.js';
import { launchBrowser, openPage, untilLit } from './browser.js';

const browser = await launchBrowser();
afterAll(() => browser.close());

test('steps show in the charts, and one that waits for a signal is among what needs a person', async () => {
  const repo = await repoWith();
  const steps = [
    { id: 'outline', at: 'start', run: 'echo planned' },
    { id: 'preview', at: 'accept', run: 'echo deployed', wait: true },
    { id: 'announce', at: 'landed', run: 'exit 1' },
  ];
  await repo.run({ steps, tasks: [touches('cart')] });
  const { url } = await serve(repo);
  const { page, problems } = await openPage(browser);
  const card = page.getByRole('article', { name: 'cart' });
  const show = (label) => page.getByLabel('Machine', { exact: true }).selectOption({ label });
  await page.goto(`${url}#task=cart`);
  await untilLit(page, 'accepting.stepping');
  await show('steps 2: awaitingSignal');
  await untilLit(page, 'awaitingSignal');

  const [signal] = (await card.textContent()).match(/signal cart preview pass --commit [0-9a-f]{10}/);
  await repo.ashore(...signal.split(' '));
  await repo.run();
  await card.getByText('the step "announce", `exit 1`, failed').waitFor();
  await page.getByText('1 of 1 landed').waitFor();
  expect(await card.innerText()).toContain('ashore retry cart    Or give');
  await show('steps 3: blocked');
  await untilLit(page, 'blocked');
  expect(problems).toEqual([]);
}, 240_000);
