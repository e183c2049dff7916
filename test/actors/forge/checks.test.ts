import { expect, test } from '@jest/globals';
import { judgeChecks } from '../../../dist/actors/forge/checks.js';

const run = (result, from = 0, to = from, more = {}) => ({
  ...{ name: 'ci', workflow: 'CI', result, startedAt: from * 1000, endedAt: to * 1000 },
  ...more,
});

async function judged(runs, expected, seconds) {
  const all = { required: [], usual: [], hasWorkflow: false, isUnsure: false, ...expected };
  return (await judgeChecks(runs, async () => all, { pushedAt: 0, now: seconds * 1000 })).checks;
}

test.each([
  ['a cancelled run that was replaced', [run('passed', 2, 9), run('cancelled', 1, 3)], 'passed'],
  ['a failure that was run again', [run('failed', 1, 2), run('passed', 3, 4)], 'passed'],
  ['a pass that was run again, and failed', [run('failed', 3, 4), run('passed', 1, 2)], 'failed'],
  ['a failure whose repeat is queued', [run('failed', 1, 2), run('pending')], 'pending'],
  ['a failure beside a pass', [run('failed', 1, 5), run('passed', 2, 6)], 'failed'],
  ['a failure in another workflow', [run('failed', 1, 2, { workflow: 'Lint' }), run('passed', 3, 4)], 'failed'],
  ['a cancelled run alone', [run('cancelled', 1, 2)], 'failed'],
])('%s', async (_, runs, checks) => {
  expect(await judged(runs, {}, 10)).toBe(checks);
});

test.each([
  ['a required check', [], { required: ['ci'] }, Number.POSITIVE_INFINITY],
  ['a usual check', [], { usual: ['ci'] }, 120],
  ['a usual check that follows another', [run('passed', 1, 600)], { usual: ['ci', 'deploy'] }, 720],
  ['a workflow', [], { hasWorkflow: true }, 120],
  ['a repository that shows nothing', [], { isUnsure: true }, 20],
  ['a repository with no checks', [], {}, 0],
])('how long %s is waited for', async (_, runs, expected, seconds) => {
  for (const now of [0, 19, 20, 119, 120, 719, 720, 86_400])
    expect([now, await judged(runs, expected, now)]).toEqual([now, now < seconds ? 'pending' : 'passed']);
});
