import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { inPasses } from '../../dist/actors/cluster/lists.js';
import { Seats } from '../../dist/actors/cluster/worker/seats.js';
import { repoWith, touches } from '../driver.js';
import { freePort } from './cluster.js';

test('a list runs whole on one label, and once for each of several', () => {
  const passes = (...checks) =>
    inPasses(checks.map((check) => ({ run: check.split('@')[0], on: check.split('@')[1] })))
      .map(({ run, on = 'any', isLast }) => `${run}@${on}${isLast ? ';' : ''}`)
      .join(' ');
  expect(passes('build', 'test')).toBe('build@any test@any;');
  expect(passes('build', 'train@gpu', 'lint')).toBe('build@gpu train@gpu lint@gpu;');
  expect(passes('build', 'a@gpu', 'b@mac', 'pack', 'c@gpu', 'lint')).toBe(
    'build@mac b@mac; build@gpu a@gpu pack@gpu c@gpu lint@gpu;',
  );
});

test("a worker's queues share its seats, and a list keeps its seat from one check to the next", async () => {
  const seats = new Seats(1);
  const { signal } = new AbortController();
  const [plain, labelled] = [seats.door(), seats.door()];
  await Promise.all([plain, labelled].map(({ supplier }) => supplier.reserveSlot({}, signal)));
  for (const door of [plain, labelled]) door.arrived();
  expect([seats.takeIfFree(), seats.takeIfFree()]).toEqual([true, false]);

  const events = [];
  const polled = plain.supplier.reserveSlot({}, signal).then(() => events.push('polled'));
  const late = seats.takeFor('late', signal).then(() => events.push('late'));
  seats.leave('list');
  await seats.takeFor('list', signal);
  events.push('list');
  seats.leave();
  await late;
  seats.leave();
  await polled;
  expect(events).toEqual(['list', 'late', 'polled']);
});

test('what cannot go to a cluster is refused before anything is made, and with no cluster a label changes nothing', async () => {
  const [repo, other] = await Promise.all([repoWith(), repoWith()]);
  const temporal = ['--temporal', `127.0.0.1:${await freePort()}`];
  // The command line needs nothing else, so this is an install with no Temporal package within reach.
  const installed = join(repo.scratch, 'ashore');
  for (const path of ['dist/bin', 'package.json'])
    cpSync(fileURLToPath(new URL(`../../${path}`, import.meta.url)), join(installed, path), { recursive: true });
  const refusalOf = async (...args) => {
    const { exitCode, stderr } = await repo.exec('node', [join(installed, 'dist/bin/ashore.cjs'), ...args], {
      reject: false,
    });
    return `${exitCode} ${stderr}`;
  };

  repo.plan({ tasks: [touches('a', { on: 'gpu', verify: { run: 'true', on: 'mac' } })] });
  repo.write({ 'several.yaml': JSON.stringify({ repos: { other: other.dir }, tasks: [touches('a')] }) });
  await repo.git('remote', 'add', 'origin', 'https://hush@127.0.0.1/shop.git');
  const refusals = await Promise.all([
    refusalOf('run', ...temporal, '--remote', other.dir),
    refusalOf('worker', ...temporal),
    refusalOf('run', ...temporal),
    refusalOf('run', ...temporal, '--remote', 'ssh://me:hush@127.0.0.1/shop.git'),
    refusalOf('run', ...temporal, '--remote', 'origin'),
    refusalOf('run', '-f', 'several.yaml', ...temporal, '--remote', other.dir),
  ]);
  expect(refusals).toEqual(
    [
      /^2 .*npm install @temporalio\/client @temporalio\/envconfig$/s,
      /^2 .*npm install .*@temporalio\/worker/s,
      /^2 A cluster needs both/,
      /^2 The remote's URL holds a login/,
      /^2 The remote's URL holds a login/,
      /^2 The plan has "repos"/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect([refusals.join().includes('hush'), existsSync(repo.stateOf())]).toEqual([false, false]);
  expect((await repo.run()).states()).toEqual(['landed']);
});
