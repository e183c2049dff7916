import assert from 'node:assert/strict';
import type { AddressInfo } from 'node:net';
import { test } from 'node:test';
import { openTestRun, type TestRun } from 'ashore/testing';
import { serve } from './service.js';

test('a task is planned, outlives a crash, waits for its preview, and is delivered', async (t) => {
  const previews: string[] = [];
  let run!: TestRun;
  async function start() {
    const { server } = await serve({
      token: 'secret',
      port: 0,
      preview: async ({ packet }) => void previews.push(packet.commit),
      async open(own) {
        const plan = { ...own, agent: 'claude', verify: 'npm test' };
        const scripts = { steps: { plan: { summary: 'Keep it small.' } } };
        run = await (run?.restart({ plan }) ?? openTestRun({ plan, scripts }));
        return run;
      },
    });
    t.after(() => run.close());
    const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const headers = { authorization: 'Bearer secret' };
    return async (path: string, body: object) =>
      (await fetch(address + path, { method: 'POST', headers, body: JSON.stringify(body) })).status;
  }

  let post = await start();
  assert.equal(await post('/tasks', { id: 'cart', prompt: 'Add a cart.' }), 202);
  await run.wait('cart');
  assert.match(run.jobs({ role: 'executor' })[0]?.prompt ?? '', /Keep it small/);
  run.crash();

  post = await start();
  assert.equal(await post('/tasks/cart/preview', { verdict: 'pass', commit: 'another' }), 409);
  assert.deepEqual(run.landed(), []);
  assert.equal(await post('/tasks/cart/preview', { verdict: 'pass', commit: previews[0] }), 200);
  for await (const { kind, path } of run.events({ follow: true }))
    if (kind === 'steps' && path === 'passed' && run.delivered().length > 0) break;

  assert.deepEqual(run.delivered(), ['cart']);
  assert.deepEqual([previews.length, run.jobs({ role: 'executor' }).length], [1, 1]);
});
