import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readPlan } from '../../../dist/engine/locate/read-plan.js';
import { surveyPlan } from '../../../dist/engine/setup/survey.js';
import { withNeeds } from '../../../dist/plan/graph.js';
import { outlineOf } from '../../../dist/plan/outline.js';
import { withBarriers } from '../../../dist/plan/waves.js';
import { repoWith, touches } from '../../driver.js';

test('plan shows stages, the critical path and what each task holds up, and warns', async () => {
  const repo = await repoWith({ 'src/cart.ts': '' });
  repo.plan({
    protect: 'LICENCE',
    tasks: [
      touches('a', { wave: 1, files: 'src/**', verify: 'true' }),
      touches('b', { wave: 1, files: ['src/cart.ts', 'src/new.ts'], verify: 'true' }),
      touches('c', { wave: 2, files: ['src/*.ts', 'scr/**'], verify: 'true' }),
      touches('d', { needs: 'c' }),
    ],
  });
  const { exitCode, stdout, stderr } = await repo.ashore('plan');
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(
    /1 {2}a .*holds up 2\)\n {5}b .*holds up 2\)\n +2 {2}c .*holds up 1\)\n +3 {2}d .*needs c\)\n/,
  );
  expect(stdout).toContain('Critical path, 3 tasks long: a → c → d');
  expect(stderr.split('\n')).toEqual([
    expect.stringContaining('Nothing checks d.'),
    expect.stringMatching(/a and b can run at once.* overlap at src\/cart.ts/),
    expect.stringContaining('No file matches LICENCE ("protect"), scr/** (c).'),
  ]);
});

test.each([
  ['src', 'src/a.ts', true],
  ['**/*.md', 'docs/**/*.md', true],
  ['src/{a,b}.ts', 'src/*.ts', true],
  ['.', 'a', true],
  ['src/*.ts', 'src/*.css', false],
  ['src/a', 'src/ab', false],
  [['src', '!src/ui'], 'src/ui/**', false],
])('outside a repository, whether %j overlaps %j is %s', async (first, second, overlaps) => {
  const tasks = [touches('a', { files: first }), touches('b', { files: second })];
  const { warnings } = await surveyPlan(await readPlan({ plan: { verify: 'true', tasks } }), { repo: '/' });
  expect(warnings).toEqual(overlaps ? [expect.stringContaining('a and b can run at once')] : []);
});

test('what a task holds up, and whether two can run at once, is what a plain search finds', () => {
  const task = fc.record({ needs: fc.array(fc.nat(), { maxLength: 3 }), isWaved: fc.boolean() });
  const property = fc.property(fc.array(task, { maxLength: 20, size: 'max' }), (drawn) => {
    const tasks = drawn
      .map(({ needs, isWaved }, n) => ({
        id: `t${n}`,
        needs: n ? needs.map((need) => `t${need % n}`) : [],
        wave: isWaved ? n >> 2 : undefined,
      }))
      .reverse();
    const { reach, criticalPath, stages } = outlineOf({ tasks });
    const before = new Map(tasks.map(({ id }) => [id, withNeeds(withBarriers(tasks), id)]));
    const waits = (later, earlier) => later !== earlier && before.get(later).has(earlier);
    const ids = tasks.map(({ id }) => id);
    expect(ids.map((id) => reach.count(id).count)).toEqual(
      ids.map((id) => ids.filter((each) => waits(each, id)).length),
    );
    const pairs = ids.flatMap((a) => ids.map((b) => [a, b]));
    expect(pairs.filter(([a, b]) => reach.areIndependent(a, b))).toEqual(
      pairs.filter(([a, b]) => a !== b && !waits(a, b) && !waits(b, a)),
    );
    expect(criticalPath.filter((id, n) => n === 0 || waits(id, criticalPath[n - 1]))).toHaveLength(stages.length);
  });
  fc.assert(property, { seed: 8, numRuns: 60 });
});
