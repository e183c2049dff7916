import { expect, test } from '@jest/globals';
import { Supersessions, selectChecks } from '../../machines/check/selection.js';

const check = (run, more) => ({
  run,
  exit: 0,
  contains: [],
  notContains: [],
  covers: [],
  retries: 0,
  lock: [],
  ...more,
});
const task = (id, more) => ({ id, verify: [check(id)], supersedes: [], lock: [], timeout: 60, ...more });

/** The list for task `of`, or for the final tip, with every task present but those that are `absent`. */
function select(tasks, { of, others = [], absent = [], verify = [] }) {
  const named = (id) => tasks.find((each) => each.id === id);
  const list = selectChecks({
    plan: { verify, timeout: 3600 },
    supersessions: new Supersessions(tasks),
    task: named(of),
    others: others.map(named),
    isPresent: (id) => !absent.includes(id),
  });
  return { ...list, runs: list.checks.map(({ run }) => run) };
}

test("the plan's checks come first, then the task's, then the others', each with its owner's limit and locks", () => {
  const tasks = [task('a', { lock: ['db'], timeout: 5 }), task('b', { lock: ['port'] })];
  expect(select(tasks, { of: 'b', others: ['a'], verify: [check('lint')] }).checks).toMatchObject([
    { run: 'lint', origin: 'plan', owner: null, timeout: 3600, lock: ['port'] },
    { run: 'b', origin: 'task', owner: 'b', timeout: 60, lock: expect.arrayContaining(['port']) },
    { run: 'a', origin: 'regression', owner: 'a', timeout: 5, lock: ['db', 'port'] },
  ]);
});

test('a check that is kept for the end runs on the final tip and on no candidate', () => {
  const tasks = [task('a', { verify: [check('quick'), check('slow', { at: 'end' })] })];
  const verify = [check('e2e', { at: 'end' })];
  expect(select(tasks, { of: 'a', verify }).runs).toEqual(['quick']);
  expect(select(tasks, { others: ['a'], verify }).runs).toEqual(['e2e', 'quick', 'slow']);
});

const line = [task('v1'), task('v2', { supersedes: ['v1'] }), task('v3', { supersedes: ['v2'] }), task('x')];

test.each([
  [[], 'v3'],
  [['v2'], 'v3'],
  [['v3'], 'v2'],
])('with %j absent, the checks of %s stand in for the first of a line', (absent, heir) => {
  const { runs, retired } = select(line, { of: 'x', others: ['v1'], absent });
  expect([runs, retired]).toEqual([['x', heir], [{ task: 'v1', by: [heir] }]]);
});

test('a task that is not in the commit retires nothing', () => {
  expect(select(line, { of: 'x', others: ['v1'], absent: ['v2', 'v3'] })).toMatchObject({
    runs: ['x', 'v1'],
    retired: [],
  });
});

test('a task records what it retires, though they share no file', () => {
  expect(select(line, { of: 'v3' })).toMatchObject({ runs: ['v3'], retired: [{ task: 'v2', by: ['v3'] }] });
});

test('when two tasks supersede one, the checks of both stand in for it', () => {
  const tasks = [task('old'), task('a', { supersedes: ['old'] }), task('b', { supersedes: ['old'] })];
  expect(select(tasks, { others: ['old', 'a', 'b'] }).runs).toEqual(['a', 'b']);
});

test('only a whole list with the same expectations is left out as a repeat, and its locks and coverage stay', () => {
  const tasks = [
    task('a', { verify: [check('build'), check('test')] }),
    task('twin', { verify: [check('build'), check('test', { lock: ['db'], covers: ['R1'] })] }),
    task('part', { verify: [check('test')] }),
    task('strict', { verify: [check('test', { contains: ['ok'] })] }),
  ];
  const { runs, checks } = select(tasks, { of: 'a', others: ['twin', 'part', 'strict'] });
  expect(runs).toEqual(['build', 'test', 'test', 'test']);
  expect(checks[1]).toMatchObject({ owner: 'a', lock: ['db'], covers: ['R1'] });
});
