import { fileURLToPath } from 'node:url';
import v8 from 'node:v8';
import { expect, test } from '@jest/globals';
import { execaNode } from 'execa';
import { createMachineRegistry } from '../../engine/runtime/machine-registry.js';

const main = fileURLToPath(new URL('main.js', import.meta.url));

async function simulate(args) {
  const { stdout } = await execaNode(main, args.split(' '), { reject: false, nodeOptions: [] });
  return stdout.split('\n');
}

test('every guarantee holds through crashes, power cuts, damage and commands', async () => {
  const lines = await simulate('--from 1 --seeds 50 --workers 1');
  expect(lines.filter((line) => line.startsWith('seed '))).toEqual([]);
  expect(lines.at(-1)).toBe('50 passed, 0 failed');
  for (const trouble of [
    'crash',
    'power cut',
    'full disk',
    'damaged record',
    'tail closed',
    'cancel to a live engine',
    'submit with no engine',
    'revert with no engine',
    'sync to a live engine',
    'finish to a live engine',
    'reply on a pull request',
    'call on a pull request',
    'issue withdrawn',
    'watch',
  ]) {
    expect(lines).toContainEqual(expect.stringMatching(new RegExp(`^ +\\d+ {2}${trouble}$`)));
  }
});

test('a seed replays identically, alone or after other seeds', async () => {
  const digestOf = async (args) => {
    const line = (await simulate(args)).find((each) => each.startsWith('Digest'));
    return Number.parseInt(line.split(' ').at(-1), 16);
  };
  const [together, first, second] = await Promise.all(['--seeds 2 --workers 1', '--seed 1', '--seed 2'].map(digestOf));
  expect(first).not.toBe(second);
  expect(together).toBe((first + second) % 2 ** 32);
});

// Node can count its objects from 20.13 on.
(v8.queryObjects ? test : test.skip)('an engine that has ended does not stay in memory', async () => {
  const { stdout } = await execaNode(new URL('survivors.js', import.meta.url), ['100'], { nodeOptions: [] });
  // The simulator shares each machine's chart, and so keeps the last engine that used it.
  const charts = Object.keys(createMachineRegistry({})).length;
  expect(Number.parseInt(stdout, 10)).toBeLessThanOrEqual(charts);
});
