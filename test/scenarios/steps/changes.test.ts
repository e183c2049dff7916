import { expect, test } from '@jest/globals';
import { openTestRun } from '../../../dist/testing/index.js';
import { landingFollowedBy, landingOf, workLandedBy } from '../../../machines/steps/standing.js';

const planWith = (steps, more) => ({
  ...{ agent: 'claude', verify: 'npm test', review: 'codex', steps, tasks: [{ id: 'a', prompt: 'Add a.' }] },
  ...more,
});
const preview = { id: 'preview', at: 'accept', run: './deploy', wait: true };
const pass = { type: 'signal', task: 'a', step: 'preview', verdict: 'pass' };
const paid = (run) => run.jobs().flatMap(({ role, name }) => (role === 'check' ? [] : role === 'step' ? name : role));

/** A run that went as far as it could with the first steps, and then with the second. */
async function edited(before, after, scripts) {
  const first = await openTestRun({ plan: planWith(before), scripts });
  await first.drain();
  const run = await first.restart({ plan: planWith(after) });
  await run.drain();
  return run;
}

test.each(['start', 'accept'])('a task stops waiting for a step at %s that has left the plan', async (at) => {
  const run = await edited([{ ...preview, at }], undefined);
  expect([run.landed(), paid(run).sort()]).toEqual([['a'], ['executor', 'preview', 'reviewer']]);
});

test('a gate that is added while a task waits at another one judges the task too', async () => {
  const scan = { id: 'scan', at: 'accept', run: './scan' };
  const run = await edited([preview], [preview, scan]);
  await run.send(pass);
  await run.drain();
  expect([run.landed(), paid(run)]).toEqual([['a'], ['executor', 'reviewer', 'preview', 'scan']]);
});

test('a step that is corrected while it waits runs again, and nothing else does', async () => {
  const run = await edited([preview], [{ ...preview, run: './deploy --call-back' }]);
  expect(paid(run)).toEqual(['executor', 'reviewer', 'preview', 'preview']);
  await run.send(pass);
  await run.drain();
  expect([run.landed(), paid(run).length]).toEqual([['a'], 4]);
});

test('a retry after a landing takes the agent and the wait that the plan has now', async () => {
  const notes = { id: 'notes', at: 'landed', prompt: 'Write the notes.' };
  const scripts = { steps: { notes: [false, { usage: { usd: 1 } }] } };
  const run = await edited([{ ...notes, wait: true }], [{ ...notes, agent: 'gemini' }], scripts);
  await run.send({ type: 'retry', task: 'a' });
  expect((await run.drain()).state).toBe('done');
  expect((await run.report()).spend).toContainEqual(expect.objectContaining({ model: 'gemini', usd: 1 }));
});

test('stop names the task whose deployment it has stopped', async () => {
  const steps = { id: 'deploy', at: 'landed', run: './deploy' };
  const run = await openTestRun({ plan: planWith(steps), scripts: { steps: { deploy: ({ sleep }) => sleep('5m') } } });
  await run.start();
  await run.clock.idle();
  expect((await run.send({ type: 'stop' })).tasks).toMatchObject([{ id: 'a' }]);
});

test('a revert lets a running deployment end, and calls off the step after it', async () => {
  const steps = ['deploy', 'announce'].map((id) => ({ id, at: 'landed', run: `./${id}` }));
  const run = await openTestRun({ plan: planWith(steps), scripts: { steps: { deploy: ({ sleep }) => sleep('5m') } } });
  await run.start();
  await run.clock.idle();
  await run.send({ type: 'revert', task: 'a' });
  await run.clock.advance('10m');
  expect((await run.report()).steps.map(({ step, outcome }) => `${step} ${outcome}`)).toEqual(['deploy passed']);
  await run.close();
});

test('the same work has its steps once on a rewritten branch, and again after a revert or once they were called off', () => {
  const landed = { name: 'a', commit: 'one', work: { commit: 'work' }, reverted: null };
  const landing = { task: 'a', commit: 'one', work: workLandedBy(landed) };
  const isFollowed = (task, halt = null) =>
    landingOf({ ...landed, ...task }).some((name) => landingFollowedBy({ landing, halt }).includes(name));
  expect([isFollowed({ commit: 'two' }), isFollowed({}, {})]).toEqual([true, true]);
  expect(isFollowed({ commit: 'two', reverted: { commit: 'undone' } })).toBe(false);
  expect(isFollowed({ commit: 'two' }, {})).toBe(false);
});
