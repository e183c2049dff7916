import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { serve } from '../../inspector.js';
import { asks, outcomesOf, scripted } from '../acceptance/scripts.js';

// The key is put together in the shell, so that neither this file nor the plan holds it.
const halves = ['q7Lw2Zx9Rt4Vb6Nm1Kc8', 'Hd3Jf5Gs0PaYeUiO2wXy'];
const writesKey = `a=${halves[0]}; echo "AWS_SECRET_ACCESS_KEY=\${a}${halves[1]}" | tee config`;

test('a key that only secretlint knows is found, and is masked in the log, the records and the diff', async () => {
  const repo = await repoWith();
  const run = await repo.run({ ...scripted({ a: [writesKey] }), tasks: [asks('a')] });
  expect(outcomesOf(run)).toEqual({ a: 'secret' });
  expect((await repo.ashore('diff', 'a')).stdout).toContain('+AWS_SECRET_ACCESS_KEY=[masked aws]');
  expect(await repo.sh(`grep -rl ${halves.join('')} .git/ashore || true`)).toBe('');
});

test('a secret from the environment is found in a binary file, and is kept out of a title', async () => {
  const repo = await repoWith({ 'compose.yml': 'password: committed-1\n' });
  Object.assign(repo.env, { SHOP_TOKEN: 'tr0ub4dor-and-3', DB_PASSWORD: 'committed-1' });
  const run = await repo.run({
    tasks: [
      { id: 'binary', run: `printf 'a\\000%s' "$SHOP_TOKEN" > shop.db` },
      { id: 'public', title: 'Drop tr0ub4dor-and-3', run: 'echo "$DB_PASSWORD" | tee copy' },
    ],
  });
  expect(outcomesOf(run)).toEqual({ binary: 'secret', public: 'landed' });
  expect(await repo.git('log', '-1', '--format=%s', run.branch)).toBe('Drop [masked SHOP_TOKEN]');
  expect((await repo.ashore('logs', 'public')).stdout).toContain('committed-1');
});

test('a secret that is typed into the plan is masked in the report, `why`, `logs` and the page', async () => {
  const repo = await repoWith();
  repo.env.SHOP_TOKEN = 'tr0ub4dor-and-3';
  await repo.run({
    tasks: [{ id: 'a', title: 'Drop tr0ub4dor-and-3', run: 'touch a', verify: 'test tr0ub4dor-and-3' }],
  });
  const { server, url } = await serve(repo);
  const get = (path) => fetch(`${url.replace('/?', `/api/${path}?`)}&task=a`);
  const texts = [];
  for (const args of [['report'], ['why', 'a', '--json'], ['logs', 'a']])
    texts.push((await repo.ashore(...args)).stdout);
  for (const path of ['status', 'detail', 'logs', 'log', 'history']) texts.push(await (await get(path)).text());
  let streamed = '';
  for await (const text of (await get('stream')).body.pipeThrough(new TextDecoderStream())) {
    streamed += text;
    if (/data: .*\n/.test(streamed)) break;
  }
  server.kill();
  for (const text of [...texts, streamed]) {
    expect(text).toContain('masked SHOP');
    expect(text).not.toContain('tr0ub4dor');
  }
});
