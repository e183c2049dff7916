import { expect, test } from '@jest/globals';
import { taskDescription } from '../../../dist/engine/report/pull-request.js';

test('a description that is too long gives way in every section, and still says what was checked', () => {
  const many = (what) => Array.from({ length: 3000 }, (_, index) => `${what} ${index} ${'<😀'.repeat(index % 300)}`);
  const knownIssues = many('issue').map((title) => ({ severity: 'P3', title }));
  const task = {
    name: 'work',
    id: 'a',
    title: 'A',
    asked: 'x'.repeat(200_000),
    assumptions: many('guess'),
    knownIssues,
    flaky: [],
    checkEdits: [],
  };
  const body = taskDescription(task, { commit: 'c0ffee', tree: 'f00d', commands: ['npm test'] }).body(65_000);
  expect(body.length).toBeLessThanOrEqual(65_000);
  expect(body).toMatch(/tree f00d.*npm test.*issue 20 .*And \d+ more.*guess 20 .*shortened/s);
  expect(body).not.toMatch(/\p{Cs}/u);
});
