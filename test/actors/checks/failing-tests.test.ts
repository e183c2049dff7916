import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';

// Each file is what that runner printed for three tests of a cart, of which two fail.
const recordingOf = (runner) => fileURLToPath(new URL(`../../fixtures/runners/${runner}.txt`, import.meta.url));

async function listed(output) {
  const { listFailingTests } = await import('../../../dist/actors/checks/failing-tests.js');
  return listFailingTests(output).split('\n  ').slice(1);
}

const ofGo = ['TestAddsALine: cart_test.go:4: expected 3 lines, got 2', 'TestSums/two: cart_test.go:5: wrong sum'];

test.each([
  ['vitest', 'v.test.js > cart > adds a line: AssertionError: expected 2 to be 3', 'v.test.js > cart > sums: Assert'],
  ['jest', 'cart › adds a line: Expected: 3 Received: 2', 'cart › sums: expect(received).toEqual'],
  ['mocha', 'cart adds a line: AssertionError [ERR_ASSERTION]: 2 == 3', 'cart sums: Assert'],
  ['node-spec', 'adds a line: AssertionError [ERR_ASSERTION]: 2 == 3', 'sums: Assert'],
  ['node-tap', 'adds a line: 2 == 3', 'sums: Expected values'],
  ['pytest', 'Cart::test_adds_a_line: AssertionError: 2 != 3', 'Cart::test_sums: Assert'],
  ['unittest', 'Cart.test_adds_a_line): AssertionError: 2 != 3', 'Cart.test_sums): Assert'],
  ['go', ...ofGo],
  ['go-verbose', ...ofGo],
  ['cargo', 'adds_a_line: src/lib.rs:2:26: assertion `left == right` failed', 'sums: src/lib.rs:3:19: wrong sum'],
])('the failing tests are found in the output of %s', async (runner, ...failures) => {
  expect(await listed(readFileSync(recordingOf(runner), 'utf8'))).toEqual(
    failures.map((each) => expect.stringContaining(each)),
  );
});

test('a long list is cut short, and other output gives none', async () => {
  const many = Array.from({ length: 9 }, (_, n) => `not ok ${n} - t${n}`).join('\n');
  expect(await listed(many)).toEqual(['t0', 't1', 't2', 't3', 'and 5 more']);
  expect(await listed('not ok 1 - later # TODO\nERROR in src/a.ts\nFAILED to build\n  1) do this:\n')).toEqual([]);
});

test("status shows a check's failing tests, and not the runner's footer", async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('cart', { verify: `cat '${recordingOf('vitest')}'; exit 1` })] });
  const { stdout } = await repo.ashore('status');
  expect(stdout).toMatch(/cart > adds a line: AssertionError: expected 2 to be 3/);
  expect(stdout).not.toMatch(/Start at|Duration/);
});
