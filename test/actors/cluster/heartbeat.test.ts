import { expect, test } from '@jest/globals';
import { Heartbeat } from '../../../dist/actors/cluster/worker/heartbeat.js';

/** The seconds at which a job with a timeout of a minute beats, in its first two minutes. */
function beatsOf(progressAt, allowance?) {
  const pulse = new Heartbeat(60, 0);
  const looks = Array.from({ length: 240 }, (_, look) => (look + 1) / 2);
  return looks.filter((second) => pulse.isDue(second * 1000, progressAt(second), allowance));
}

test('a silent job beats just often enough for one beat to be lost', () => {
  expect(beatsOf(() => ({ bytes: 0 }))).toEqual([0.5, 24.5, 48.5, 72.5, 96.5]);
  expect(beatsOf(() => undefined)).toEqual([24, 48, 72, 96, 120]);
});

test('a job that prints all the time soon beats no more often', () => {
  expect(beatsOf((second) => ({ bytes: second }))).toEqual([0.5, 1.5, 3.5, 7.5, 15.5, 31.5, 55.5, 79.5, 103.5]);
});

test('a job that has spent what was left of the budget says so at once, and once', () => {
  expect(beatsOf((second) => ({ usage: { usd: second } }), 40).slice(5)).toEqual([31.5, 40, 64, 88, 112]);
});
