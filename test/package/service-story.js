import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { stringify } from 'yaml';
import { agent, reports, repoWith, tallies, until, waitsAt } from '../driver.js';

const token = 'the-token-of-the-service';

/** Uses the compiled example in `folder` as its client and its preview service would, and kills it twice on the way. */
export async function useService(folder) {
  const works = `grep -q 'Keep it small' && test -z "$SERVICE_TOKEN" && { ${waitsAt('agent')}; echo $ASHORE_ATTEMPT > $ASHORE_TASK; }`;
  const script = `${tallies('agent', '$ASHORE_TASK $ASHORE_ROLE')}
    if [ $ASHORE_ROLE = step ]; then ${reports({ summary: 'Keep it small.' })}; else ${works}; fi`;
  const repo = await repoWith({ 'service.yaml': stringify({ ...agent(script), verify: 'test -s service.yaml' }) });
  const previews = [];
  const previewer = createServer(async (request, response) => response.end(void previews.push(await json(request))));
  await once(previewer.listen(0, '127.0.0.1').unref(), 'listening');
  const env = { SERVICE_TOKEN: token, PORT: '0', PREVIEW_URL: `http://127.0.0.1:${previewer.address().port}` };

  let service;
  let address;
  async function start() {
    service = repo.exec(process.execPath, [join(folder, 'main.js'), repo.dir], { env, reject: false });
    const failed = service.then(({ stderr }) => Promise.reject(new Error(`The service ended: ${stderr}`)));
    const [line] = await Promise.race([once(createInterface({ input: service.stdout }), 'line'), failed]);
    address = `http://127.0.0.1:${JSON.parse(line).port}`;
  }
  const call = (path, body, headers) =>
    fetch(address + path, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
  const post = async (path, body) => (await call(path, body)).status;
  /** Reads the stream from `after` up to the first event that fits. */
  async function eventAfter(after, fits) {
    const input = Readable.fromWeb((await call('/events', undefined, { 'last-event-id': String(after) })).body);
    for await (const line of createInterface({ input })) {
      const event = line.startsWith('data: ') && JSON.parse(line.slice(6));
      if (event) expect(event.seq).toBeGreaterThan(after);
      if (!event || !fits(event)) continue;
      input.destroy();
      return event;
    }
    throw new Error('The stream ended.');
  }
  const awaits = (task) => (event) => event.task === task && event.path === 'awaitingSignal';

  await start();
  const cart = { id: 'cart', prompt: 'Add a cart.' };
  expect((await fetch(`${address}/status`)).status).toBe(401);
  expect([await post('/tasks', { idd: 5 }), await post('/tasks', cart)]).toEqual([400, 202]);
  await repo.reached('agent');
  await repo.kill(service);
  repo.open('agent');

  await start();
  expect(await post('/tasks', cart)).toBe(202);
  const first = await eventAfter(0, awaits('cart'));
  expect(await post('/tasks/cart/preview', { verdict: 'fail', commit: first.commit, text: 'It is blank.' })).toBe(200);
  const second = await eventAfter(first.seq, awaits('cart'));
  await repo.kill(service);

  await start();
  expect(await post('/tasks/cart/preview', { verdict: 'pass', commit: first.commit })).toBe(409);
  expect(await post('/tasks/cart/preview', { verdict: 'pass', commit: second.commit })).toBe(200);
  await until(async () => (await repo.filesOn('main')).includes('cart'));

  expect(await post('/tasks', { id: 'pay', prompt: 'Add payment.', needs: ['cart'] })).toBe(202);
  const third = await eventAfter(second.seq, awaits('pay'));
  expect(await post('/tasks/pay/preview', { verdict: 'pass', commit: third.commit })).toBe(200);
  const isDelivered = ({ delivered, steps }) => delivered && steps.every(({ state }) => state === 'passed');
  await until(async () => (await (await call('/status')).json()).tasks.every(isDelivered));

  service.kill('SIGTERM');
  expect(await service).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await repo.landedOn('main')).toEqual(['cart', 'pay']);
  expect(previews).toEqual([first, second, third].map(({ task, commit }) => ({ task, commit })));
  expect(repo.tally('agent')).toEqual(['cart step', 'cart implement', 'cart remediate', 'pay step', 'pay implement']);
  expect((await repo.status()).states()).toEqual(['landed', 'landed']);
}
