import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Schedule } from '../../machines/run/schedule.js';
import { standingOf, taskAt } from '../../machines/tags.js';

const scheduleOf = (needs) => new Schedule(Object.entries(needs).map(([id, each]) => ({ id, needs: each })));

/** Moves every task that is offered to this state, and gives their ids in order. */
function drain(schedule, path) {
  const order = [];
  for (let id = schedule.next(); id !== undefined; id = schedule.next()) {
    order.push(id);
    schedule.update(id, standingOf(taskAt(path)));
  }
  return order;
}

test("the task with the longest chain behind it goes first, and ties go by the plan's order", () => {
  const schedule = scheduleOf({ z: [], a: [], deep: [], middle: ['deep'], last: ['middle'] });
  expect(drain(schedule, 'landed')).toEqual(['deep', 'middle', 'z', 'a', 'last']);
  expect(schedule.tally()).toEqual({ blocked: 0, unfinished: 0 });
});

test('a blocked task holds only its dependents, comes back when retried, and releases them when skipped', () => {
  const schedule = scheduleOf({ a: [], b: ['a'], c: [] });
  schedule.update('a', standingOf(taskAt('blocked')));
  expect(drain(schedule, 'landed')).toEqual(['c']);
  expect(schedule.tally()).toEqual({ blocked: 1, unfinished: 1 });
  schedule.update('a', standingOf(taskAt('pending')));
  expect(drain(schedule, 'executing.implementing')).toEqual(['a']);
  schedule.update('a', standingOf(taskAt('skipped')));
  expect(drain(schedule, 'landed')).toEqual(['b']);
});

test('a confined schedule offers no other task', () => {
  const schedule = scheduleOf({ a: [], b: ['a'], c: ['b'], d: [] });
  schedule.confineTo(new Set(['a', 'b']));
  expect(drain(schedule, 'landed')).toEqual(['a', 'b']);
});

test('after any updates, it offers a task exactly when one is pending with all its needs met', () => {
  const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
  const graph = fc.tuple(...ids.map((_, index) => fc.subarray(ids.slice(0, index))));
  const path = fc.constantFrom('pending', 'allocating.queued', 'accepting.landing', 'blocked', 'landed', 'skipped');
  const property = fc.property(
    graph,
    fc.array(fc.tuple(fc.constantFrom(...ids), path), { size: 'medium' }),
    (needs, updates) => {
      const schedule = new Schedule(ids.map((id, index) => ({ id, needs: needs[index] })));
      const paths = Object.fromEntries(ids.map((id) => [id, 'pending']));
      const isFinished = (id) => ['landed', 'skipped'].includes(paths[id]);
      return updates.every(([id, to]) => {
        schedule.update(id, standingOf(taskAt(to)));
        paths[id] = to;
        const ready = ids.filter((each, index) => paths[each] === 'pending' && needs[index].every(isFinished));
        const { blocked, unfinished } = schedule.tally();
        const addsUp = blocked + unfinished + ids.filter(isFinished).length === ids.length;
        return addsUp && (ready.length === 0 ? schedule.next() === undefined : ready.includes(schedule.next()));
      });
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
