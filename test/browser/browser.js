import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium, firefox } from 'playwright-core';

const browsers = {
  chromium: { names: ['chromium', 'chromium-browser', 'google-chrome'], args: ['--disable-gpu', '--disable-quic'] },
  // This channel drives an ordinary Firefox, through WebDriver BiDi.
  firefox: { names: ['firefox-esr', 'firefox'], channel: 'moz-firefox' },
};

export function launchBrowser(kind = 'chromium') {
  const { names, ...options } = browsers[kind];
  const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const variable = kind.toUpperCase();
  const executablePath = process.env[variable] ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error(`These tests need ${kind} on the PATH, or its path in ${variable}.`);
  return { chromium, firefox }[kind].launch({ executablePath, ...options });
}

export const sizes = { desktop: { width: 1440, height: 900 }, phone: { width: 390, height: 844 } };

/** A page that may reach loopback only. `problems` collects its errors, and whatever its security policy stopped. */
export async function openPage(browser, options = {}) {
  const context = await browser.newContext({ viewport: sizes.desktop, ...options });
  context.setDefaultTimeout(90_000);
  const page = await context.newPage();
  const problems = [];
  await page.route(
    (url) => url.hostname !== '127.0.0.1',
    (route) => {
      problems.push(`it asked for ${route.request().url()}`);
      return route.abort();
    },
  );
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && problems.push(message.text()));
  return { page, problems };
}

export const button = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' });

export const link = (page, name) => page.getByRole('link', { name, exact: typeof name === 'string' });

export const row = (page, id) => page.locator(`[data-row="${id}"]`);

/** Opens a task from the list. */
export async function choose(page, id) {
  await row(page, id).click();
  await page.getByRole('heading', { name: id, exact: true }).waitFor();
}

/** Clicks a decision's button, and waits for a receipt with these words. */
export async function decide(page, name, words) {
  await button(page, name).click();
  await page.getByTestId('receipt').getByText(words).waitFor();
}

export const untilAt = (page, path) => page.getByTestId('path').filter({ hasText: path }).waitFor();

export const untilRunIs = (page, state) => page.getByTestId('run-state').filter({ hasText: state }).waitFor();

export const untilLit = (page, path) => page.waitForSelector(`.state.active[data-path="${path}"]`);

/** What axe finds wrong with the page, by default with all its usual rules. */
export async function violationsOf(page, options = {}) {
  await page.evaluate(`if (!window.axe) { ${axe.source} }`);
  const { violations } = await page.evaluate(
    (given) => window.axe.run({ resultTypes: ['violations'], ...given }),
    options,
  );
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}

/** The parts of the page that scroll sideways or stick out of it. */
export const overflowsOf = (page) =>
  page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll('.scroll, main, footer')]
      .filter((element) => element.scrollWidth > element.clientWidth + 1)
      .map((element) => `${element.tagName}.${element.className}`),
  );
