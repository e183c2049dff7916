import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import { serve } from '../inspector.js';
import { launchBrowser, openPage } from './browser.js';

const launched = {};
const opened = [];

afterEach(async () => {
  const pages = opened.splice(0);
  await Promise.all(pages.map(({ page }) => page.context().close()));
  expect(pages.flatMap(({ problems }) => problems)).toEqual([]);
});
afterAll(() => Promise.all(Object.values(launched).map(async (browser) => (await browser).close())));

/** Opens an address. The test fails if the page throws, breaks its security policy or asks for anything outside. */
export async function visit(url, { browser = 'chromium', ...options } = {}) {
  launched[browser] ??= launchBrowser(browser);
  const each = await openPage(await launched[browser], options);
  opened.push(each);
  await each.page.goto(url);
  return each.page;
}

/** Starts the repository's inspector, and opens it at this view. */
export const inspect = async (repo, view = '', options = {}) => visit(`${(await serve(repo)).url}#${view}`, options);

/** A test of one of the main jobs. It is given the options for `visit`. */
export const testInBoth = (name, body) =>
  describe.each(['chromium', 'firefox'])('in %s', (browser) => test(name, () => body({ browser })));
