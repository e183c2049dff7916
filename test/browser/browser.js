import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export function launchBrowser() {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('These tests need Chromium on the PATH, or its path in CHROMIUM.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** A page that may reach loopback only. `problems` collects its errors, and whatever its security policy stopped. */
export async function openPage(browser, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(90_000);
  const problems = [];
  await page.route(
    (url) => url.hostname !== '127.0.0.1',
    (route) => {
      problems.push(`it asked for ${route.request().url()}`);
      return route.abort();
    },
  );
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
  return { page, problems };
}

/** The path of the state that is lit. */
export const litState = (page) => page.locator('.state.active:not(.group)').getAttribute('data-path');

export const untilLit = (page, path) => page.waitForSelector(`.state.active[data-path="${path}"]`);
