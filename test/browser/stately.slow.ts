import { expect, test } from '@jest/globals';
import { build } from 'esbuild';
import { createMachine } from 'xstate';
import { agent, repoWith, waitsAt } from '../driver.js';
import { serve } from '../inspector.js';
import { launchBrowser, openPage } from './browser.js';

// The hosted viewer is never contacted. Its address is answered here, by the package's own receiving half.
const receiver = `
  import { createBrowserReceiver } from '@statelyai/inspect';
  window.heard = [];
  createBrowserReceiver().subscribe((message) => window.heard.push(message));`;

test("Stately's receiver hears the live actors, hears them anew after a reload, and is told no content", async () => {
  const bundle = await build({
    stdin: { contents: receiver, resolveDir: process.cwd() },
    bundle: true,
    write: false,
    logLevel: 'silent',
  });
  const repo = await repoWith();
  const plan = {
    ...agent(`echo secret output; ${waitsAt('a')}; echo $ASHORE_ATTEMPT > a`),
    verify: 'test ! -e a || grep -q 2 a',
  };
  repo.plan({ ...plan, tasks: [{ id: 'a', prompt: 'A secret prompt' }] });
  const engine = repo.start();
  await repo.reached('a');
  const { url } = await serve(repo, ['inspect', '--stately']);

  const browser = await launchBrowser();
  try {
    const { page, problems } = await openPage(browser);
    const body = `<!doctype html><script>${bundle.outputFiles[0].text.replaceAll('</script', '<\\/script')}</script>`;
    await page.route('https://stately.ai/inspect', (route) => route.fulfill({ contentType: 'text/html', body }));
    await page.goto(url);
    const frame = await (await page.waitForSelector('iframe')).contentFrame();
    const heardUpTo = async (id, value) => {
      const isThere = (wanted) =>
        window.heard?.some(({ sessionId, snapshot }) => JSON.stringify([sessionId, snapshot?.value]) === wanted);
      await frame.waitForFunction(isThere, JSON.stringify([id, value]));
      return frame.evaluate(() => window.heard);
    };
    await heardUpTo('task/a', { executing: 'implementing' });
    repo.open('a');
    await engine;
    const heard = await heardUpTo('run/@run', 'done');

    const actors = heard.filter(({ type }) => type === '@xstate.actor');
    const charts = new Map(
      actors.map(({ sessionId, definition }) => [sessionId, createMachine(JSON.parse(definition))]),
    );
    expect(charts.size).toBe(actors.length);
    expect(actors.find(({ sessionId }) => sessionId.startsWith('remediation/'))).toMatchObject({
      parentId: 'task/a',
      rootId: 'run/@run',
      id: null,
    });
    for (const { sessionId, snapshot } of heard.filter(({ type }) => type === '@xstate.snapshot')) {
      expect(charts.get(sessionId).resolveState({ value: snapshot.value, context: {} }).value).toEqual(snapshot.value);
    }
    expect(JSON.stringify(heard)).not.toMatch(/secret|grep|\/tmp|\.git/);

    await frame.goto('https://stately.ai/inspect');
    expect(await heardUpTo('run/@run', 'done')).toEqual(heard);
    expect(problems).toEqual([]);
  } finally {
    await browser.close();
  }
});
