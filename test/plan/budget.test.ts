import { expect, test } from '@jest/globals';
import { periodAround } from '../../dist/plan/budget.js';
import { changesBetween } from '../../dist/plan/changes.js';
import { parsePlan } from '../../dist/plan/parse/index.js';

const local = (text) => new Date(text).getTime();

test.each([
  ['day', '2032-02-28T23:59', '2032-02-28', '2032-02-29'],
  ['week', '2031-03-09T23:59', '2031-03-03', '2031-03-10'],
  ['week', '2030-12-30T00:00', '2030-12-30', '2031-01-06'],
  ['month', '2031-12-31T12:00', '2031-12-01', '2032-01-01'],
])('the %s around %s', (per, time, from, to) => {
  expect(periodAround(per, local(time))).toEqual({ from: local(`${from}T00:00`), to: local(`${to}T00:00`) });
});

const task = { id: 'a', run: 'true' };
const planOf = (keys) => parsePlan({ data: { tasks: [task], ...keys }, lineOf() {} }, { defaultName: 'work' });

test.each([
  [{ budget: { usd: 5, per: 'week' } }, { budget: { usd: 5, per: 'day' } }, true],
  [{ budget: { usd: 5, per: 'week' } }, { budget: { usd: 4, per: 'month' } }, false],
  [{ budget: 5 }, { budget: { usd: 5, per: 'month' } }, true],
  [{ budget: { usd: 5, per: 'day' } }, { budget: 5 }, true],
  [{}, { budget: { usd: 5, per: 'day', task: 1 } }, false],
  [{ budget: { task: 2 } }, { budget: { task: 3 } }, true],
  [{ budget: { task: 2 } }, { budget: { task: 1 } }, false],
  [{ budget: { task: 2 } }, { budget: { task: 1 }, tasks: [{ ...task, budget: 3 }] }, true],
  [{ budget: { task: 2 } }, { budget: { task: 2 }, tasks: [task, { id: 'b', run: 'b', budget: 3 }] }, true],
  [{ budget: { task: 2 } }, { budget: { task: 2 }, tasks: [task, { id: 'b', run: 'b' }] }, false],
  [{ tasks: [{ ...task, budget: 3 }] }, {}, true],
])('from %j to %j loosens a run: %s', (before, after, expected) => {
  expect(changesBetween(planOf(before), planOf(after)).some(({ loosens }) => loosens)).toBe(expected);
});
