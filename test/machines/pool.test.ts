import { expect, test } from '@jest/globals';
import { Pool } from '../../machines/run/pool.js';
import { nothingHeld } from '../../machines/values.js';

/** Takes what is offered, if anything is. */
function take(pool, holder, wants) {
  const holds = pool.offer({ holder, has: nothingHeld, workspace: 'work', seat: false, locks: [], ...wants });
  if (holds) pool.update(holder, holds);
  return holds;
}

test('executors share the seats, and run ahead of the checks only so far', () => {
  const pool = new Pool({ jobs: 2, checkJobs: 2 });
  const [a, b] = ['a', 'b'].map((id) => take(pool, id, { seat: true }));
  expect([pool.hasRoomForTask(), take(pool, 'c', { seat: true })]).toEqual([false, undefined]);
  pool.update('a', { ...a, seat: false });
  pool.update('b', { ...b, seat: false });
  expect(take(pool, 'c', { seat: true })).toEqual({ workspace: 'work-3', seat: true, locks: [] });
  expect([pool.hasRoomForTask(), take(pool, 'd', { seat: true })]).toEqual([false, undefined]);
  expect(take(pool, 'a', { seat: true, has: { ...a, seat: false } })).toEqual(a);
});

test('checks have workspaces of their own, and the lowest free one is used again', () => {
  const pool = new Pool({ jobs: 1, checkJobs: 2 });
  take(pool, 'task', { seat: true });
  const check = (holder) => take(pool, holder, { workspace: 'check' })?.workspace;
  expect(['a', 'b', 'c'].map(check)).toEqual(['check-1', 'check-2', undefined]);
  pool.update('a', nothingHeld);
  expect(check('c')).toBe('check-1');
});

test('locks are granted all at once or not at all', () => {
  const pool = new Pool({ jobs: 4, checkJobs: 4 });
  const a = take(pool, 'a', { locks: ['db'] });
  expect(take(pool, 'b', { locks: ['port', 'db'] })).toBeUndefined();
  expect(take(pool, 'c', { workspace: 'check', locks: ['port', 'port'] }).locks).toEqual(['port']);
  expect(take(pool, 'a', { has: a, locks: ['db'] })).toEqual(a);
  pool.update('a', { ...a, locks: [] });
  expect(take(pool, 'b', { locks: ['db'] }).locks).toEqual(['db']);
});

test('a task that waits for a person keeps its worktree and leaves room for another', () => {
  const pool = new Pool({ jobs: 1, checkJobs: 1 });
  const a = take(pool, 'a', {});
  expect(pool.hasRoomForTask()).toBe(false);
  pool.update('a', a, true);
  expect(take(pool, 'b', { seat: true }).workspace).toBe('work-2');
});
