import { expect, test } from '@jest/globals';
import { cli, repoWith } from '../../driver.js';

/** Node with a small heap and a cap on processor time, which a loaded machine does not use up. */
const capped = (repo, ...args) =>
  repo.exec('sh', ['-c', 'ulimit -t 30; exec "$@"', 'sh', process.execPath, '--max-old-space-size=256', ...args], {
    reject: false,
  });

test.each([
  ['nesting', () => `tasks: ${'['.repeat(16e6)}`, 'limit of 64'],
  ['aliases', () => `tasks: []\nsetup: [&a x${', *a'.repeat(4e6)}]`, 'aliases than the limit of 10000'],
  ['tasks', () => `tasks: [${'a,'.repeat(8e6)}]`, 'limit of 100000'],
])('16 MB of %s are refused by name, within 256 MB', async (_, text, limit) => {
  const repo = await repoWith(null);
  repo.plan(text());
  expect(await capped(repo, cli, 'plan')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(limit) });
});

test('the outline of 100,000 tasks in two waves, which stand for billions of edges, is exact within 256 MB', async () => {
  const script = `
    import { outlineOf } from '${new URL('../../../dist/plan/outline.js', import.meta.url)}';
    const task = (_, n) => ({ id: 't' + n, needs: n > 50_000 ? ['t' + (n - 1)] : [], wave: n < 50_000 ? 1 : 2 });
    const { reach, criticalPath } = outlineOf({ tasks: Array.from({ length: 100_000 }, task) });
    console.log(JSON.stringify([criticalPath.length, reach.count('t7')]));`;
  const { stdout } = await capped(await repoWith(null), '--input-type=module', '-e', script);
  expect(JSON.parse(stdout)).toEqual([50_001, { count: 50_000, isExact: true }]);
});
