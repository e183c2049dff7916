import { removeRepos } from '../driver.js';
import { serve } from '../inspector.js';
import { launchBrowser, link, openPage, untilLit } from './browser.js';
import { morning } from './morning.js';

// Takes the README's picture.

const { repo } = await morning();
const browser = await launchBrowser();
const { page } = await openPage(browser);
await page.goto(`${(await serve(repo)).url}#task=discount&tab=chart&show=needs`);
await link(page, /the review found/).click();
await untilLit(page, 'accepting.reviewing');
await page.locator('.history [aria-current]').evaluate((step) => step.scrollIntoView({ block: 'end' }));
await page.screenshot({ path: 'docs/inspector.png' });
await browser.close();
await removeRepos();
