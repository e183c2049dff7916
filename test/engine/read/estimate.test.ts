import { expect, test } from '@jest/globals';
import { openTestRun } from '../../../dist/testing/index.js';

const minutes = (ms) => Math.round(ms / 60_000);

/** Every task takes ten minutes. Returns the minutes left at these times, and when the last task landed. */
async function estimatesOf(plan, times) {
  const executors = { '*': ({ sleep }) => sleep('10m'), stuck: { status: 'blocked', summary: 'It cannot be done.' } };
  const run = await openTestRun({
    plan: { agent: 'claude', verify: 'true', jobs: 2, ...plan },
    scripts: { executors },
  });
  const began = run.clock.now();
  const draining = run.drain();
  const left = [];
  for (const time of times) {
    await run.clock.advance(`${time - minutes(run.clock.now() - began)}m`);
    const { estimatedEnd } = await run.status();
    left.push(estimatedEnd && minutes(Date.parse(estimatedEnd) - run.clock.now()));
  }
  const { estimatedEnd } = await run.clock.until(draining);
  expect(estimatedEnd).toBeUndefined();
  return { left, took: minutes(run.clock.now() - began) };
}

const task = (id, ...needs) => ({ id, prompt: `Add ${id}.`, needs });

test('once a task has landed, status estimates the end from the seats', async () => {
  const tasks = [...'abcdefgh'].map((id) => task(id));
  expect(await estimatesOf({ tasks }, [5, 12, 35])).toEqual({ left: [undefined, 28, 5], took: 40 });
});

test('the estimate follows a chain, and leaves out what waits for a person', async () => {
  const chain = [task('a'), task('b', 'a'), task('c', 'b')];
  const behind = [task('stuck'), task('x', 'stuck'), task('y', 'x'), task('z', 'y')];
  expect(await estimatesOf({ tasks: [...chain, ...behind] }, [14])).toEqual({ left: [16], took: 30 });
});
