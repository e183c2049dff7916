import { launchBrowser, openPage } from '../test/browser/browser.js';
import { serve } from '../test/inspector.js';
import { atTheEnd } from './harness/cleanup.js';
import { halfOf, killedRun } from './harness/stored-run.js';
import { duration, whole } from './harness/table.js';

export const settings = { tasks: 10_000, cache: '', rounds: 5 };

/** Runs in the page: the time from an act to the frame after the one in which the selector matches. */
async function timeInPage({ key, query, selector }) {
  const frame = () => new Promise(requestAnimationFrame);
  const began = performance.now();
  if (key) dispatchEvent(new KeyboardEvent('keydown', { key }));
  else Object.assign(document.querySelector('[type=search]'), { value: query }).dispatchEvent(new Event('input'));
  do await frame();
  while (!document.querySelector(selector));
  await frame();
  return performance.now() - began;
}

export async function run({ tasks, cache }, compare) {
  const repo = await killedRun(tasks, cache);
  const landed = (await repo.status()).tasks.filter(({ state }) => state === 'landed').map(({ id }) => id);
  const { url, server } = await serve(repo);
  const browser = await launchBrowser();
  const end = atTheEnd(() => Promise.all([browser.close(), repo.kill(server)]));

  async function visit() {
    const { page } = await openPage(browser);
    const began = performance.now();
    await page.goto(`${url}#task=${landed[0]}`);
    await page.waitForSelector('.row[aria-current]');
    const open = performance.now() - began;
    await page.waitForSelector('.story');
    const move = await page.evaluate(timeInPage, { key: 'j', selector: `[data-row="${landed[1]}"][aria-current]` });
    await page.waitForSelector('.story');
    const story = await page.evaluate(timeInPage, {
      key: 'j',
      selector: `main:has([data-row="${landed[2]}"][aria-current]) .story`,
    });
    const search = await page.evaluate(timeInPage, { query: landed.at(-1), selector: `[data-row="${landed.at(-1)}"]` });
    await page.context().close();
    return { open, move, story, search };
  }
  const { visit: medians } = await compare({ visit });
  await end();
  const work = {
    open: `opening the page on ${whole(tasks)} tasks, ${whole(halfOf(tasks))} landed`,
    move: 'from a key to the next task',
    story: "from a key to that task's story",
    search: 'the first search',
  };
  return Object.entries(work).map(([name, work]) => ({ work, ashore: duration(medians[name]) }));
}
