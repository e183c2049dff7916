import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readPlan } from '../../dist/engine/locate/read-plan.js';
import { findCycles, remainingPaths, stagesOf } from '../../dist/plan/graph.js';
import { repoWith } from '../driver.js';
import { errorsIn } from './reading.js';

const MB = 1024 * 1024;

test('a plan file past 16 MB and a prompt file past 4 MB are refused', async () => {
  const repo = await repoWith();
  repo.write({ 'big.yaml': '', 'big.md': '', 'ashore.yaml': 'tasks: {id: a, promptFile: big.md}' });
  truncateSync(join(repo.dir, 'big.yaml'), 16 * MB + 1);
  truncateSync(join(repo.dir, 'big.md'), 4 * MB + 1);
  await expect(readPlan({ repo: repo.dir, plan: 'big.yaml' })).rejects.toThrow(/big.yaml .*limit of 16 MB/);
  await expect(readPlan({ repo: repo.dir })).rejects.toThrow(/ashore.yaml:1: big.md .*limit of 4 MB/);
});

test('a prompt may have 4 MB, counted in bytes', async () => {
  const withPrompt = (prompt) => readPlan({ plan: { tasks: { id: 'a', prompt } } });
  expect((await withPrompt('é'.repeat(2 * MB))).tasks[0].prompt.length).toBe(2 * MB);
  await expect(withPrompt(`${'é'.repeat(2 * MB)}!`)).rejects.toThrow(/limit of 4 MB/);
});

test('more than 100,000 tasks are refused', async () => {
  await expect(readPlan({ plan: { tasks: Array(100_001).fill({}) } })).rejects.toThrow(/limit of 100000$/);
});

test.each([65, 20_000])('nesting %d deep is refused', (depth) => {
  expect(errorsIn(`tasks: ${'['.repeat(depth)}${']'.repeat(depth)}`)[0]).toMatch(/:1: .*limit.* 64$/);
});

test('10,000 aliases are read, and one more is refused', () => {
  const aliased = (count) => `tasks: []\nsetup: [&a x${', *a'.repeat(count)}]`;
  expect(errorsIn(aliased(10_000))).toEqual([]);
  expect(errorsIn(aliased(10_001))).toEqual(['plan.yaml:2: more aliases than the limit of 10000']);
});

test('a few aliases that stand for billions of values are refused', () => {
  const levels = Array.from({ length: 12 }, (_, n) => `- &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  expect(errorsIn(['setup:', '- &a0 x', ...levels].join('\n'))).toEqual([expect.stringMatching(/aliases expand/)]);
});

test('a chain of 30,000 tasks is ordered, and found to be a cycle once it is closed', () => {
  const chain = Array.from({ length: 30_000 }, (_, n) => ({ id: `t${n}`, needs: n > 0 ? [`t${n - 1}`] : [] }));
  expect([stagesOf(chain).length, remainingPaths(chain).get('t0')]).toEqual([30_000, 30_000]);
  chain[0].needs.push('t29999');
  expect(findCycles(chain).map(({ length }) => length)).toEqual([30_001]);
});
