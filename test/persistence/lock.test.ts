import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from '@jest/globals';
import { connectTo, holdersOf, takeLock } from '../../persistence/lock.js';

const root = mkdtempSync(join(tmpdir(), 'ashore-lock-'));
const children = [];
afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(root, { recursive: true });
});

async function contender() {
  const child = fork(fileURLToPath(new URL('contender.js', import.meta.url)), { execArgv: [] });
  children.push(child);
  await once(child, 'message');
  return child;
}

async function ask(child, order) {
  child.send(order);
  const [holds] = await once(child, 'message');
  return holds;
}

test('of processes that race for the lock exactly one wins, also just after its owner was killed', async () => {
  const folder = join(root, 'race');
  const racers = await Promise.all(Array.from({ length: 6 }, contender));
  while (racers.length > 1) {
    const holds = await Promise.all(racers.map((child) => ask(child, { folder, tenure: 'long' })));
    expect(holds.filter(Boolean)).toHaveLength(1);
    expect(readdirSync(folder)).toHaveLength(1);
    const [winner] = racers.splice(holds.indexOf(true), 1);
    winner.kill('SIGKILL');
    await once(winner, 'exit');
    expect(await holdersOf(folder)).toEqual([]);
  }
});

test('brief holders all get their turn, one at a time', async () => {
  const folder = join(root, 'turns');
  const racers = await Promise.all(Array.from({ length: 4 }, contender));
  const story = [];
  const takeTurn = async (child) => {
    story.push((await ask(child, { folder, tenure: 'brief' })) ? 'in' : 'refused');
    await holdersOf(folder);
    story.push('out');
    await ask(child, {});
  };
  await Promise.all(racers.map(takeTurn));
  expect(story).toEqual(racers.flatMap(() => ['in', 'out']));
});

test('an owner that is suspended keeps the lock', async () => {
  const folder = join(root, 'suspended');
  const owner = await contender();
  await ask(owner, { folder, tenure: 'long' });
  owner.kill('SIGSTOP');
  expect(await takeLock(folder, 'long')).toBeUndefined();
  expect(await holdersOf(folder)).toHaveLength(1);
});

test('a brief holder is waited for only as long as patience lasts', async () => {
  const folder = join(root, 'patience');
  const held = await takeLock(folder, 'brief');
  expect(await takeLock(folder, 'long', 100)).toBeUndefined();
  const waiting = takeLock(folder, 'long');
  await held.release();
  await (await waiting).release();
  expect(readdirSync(folder)).toEqual([]);
});

test('the owner can be reached in a folder whose path is too long for a socket', async () => {
  const folder = join(root, 'deep'.repeat(40));
  const lock = await takeLock(folder, 'long');
  lock.onConnection((socket) => socket.end('here'));
  const [{ name, tenure }] = await holdersOf(folder);
  const [answer] = await once(await connectTo(folder, name), 'data');
  await lock.release();
  expect([tenure, String(answer), await holdersOf(folder)]).toEqual(['long', 'here', []]);
});
