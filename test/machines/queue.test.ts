import { expect, test } from '@jest/globals';
import { nextInQueue } from '../../machines/landing/queue.js';

const nameOf = (task) => `${task}/1`;
const queued = (task) => ({
  kind: 'landing',
  path: 'queued',
  context: { name: nameOf(task), place: null, candidate: null, outcome: null },
});

/** A landing built on the candidate of `on`, or on the tip. Its own candidate is named after its task. */
const built = (task, path, { on = null, outcome } = {}) => ({
  kind: 'landing',
  path,
  context: {
    name: nameOf(task),
    work: {},
    place: { behind: on && nameOf(on), onto: on, ahead: [] },
    candidate: path === 'merging' || outcome === 'conflicted' ? null : { commit: task },
    outcome: outcome ? { kind: outcome } : null,
  },
});

const next = (queue, landed = {}) => nextInQueue(queue, (name) => landed[name]);
const tells = (task, type, more) => ({ name: nameOf(task), event: { type, ...more } });

test('the first is placed on the tip, and the next on its candidate as soon as there is one', () => {
  expect(next([queued('a'), queued('b')])).toEqual(
    tells('a', 'placed', { place: { behind: null, onto: null, ahead: [] } }),
  );
  expect(next([built('a', 'merging'), queued('b'), queued('c')])).toBeUndefined();
  expect(next([built('a', 'checking'), queued('b')]).event.place).toMatchObject({ behind: 'a/1', onto: 'a' });
});

test('a place leaves out the candidates that failed or conflicted', () => {
  const queue = [
    built('a', 'checking'),
    built('b', 'inLine', { on: 'a', outcome: 'failed' }),
    built('c', 'inLine', { on: 'a', outcome: 'landed' }),
    built('d', 'inLine', { on: 'c', outcome: 'conflicted' }),
    queued('e'),
  ];
  const ahead = ['a', 'c'].map((task) => ({ task, commit: task }));
  expect(next(queue)).toEqual(tells('e', 'placed', { place: { behind: 'c/1', onto: 'c', ahead } }));
});

test.each(['landed', 'failed', 'conflicted'])('only the head has its turn, when it would end as %s', (outcome) => {
  const behind = built('b', 'inLine', { on: 'a', outcome });
  expect(next([built('a', 'checking'), behind])).toBeUndefined();
  expect(next([behind], { 'a/1': 'a' })).toEqual(tells('b', 'turn'));
});

test('a candidate is outdated when the one that it stands on fails, is rebuilt, leaves, or lands as another commit', () => {
  const c = built('c', 'inLine', { on: 'b', outcome: 'failed' });
  const outdated = tells('c', 'outdated');
  expect(next([built('a', 'checking'), built('b', 'inLine', { on: 'a', outcome: 'failed' }), c])).toEqual(outdated);
  expect(next([built('b', 'merging'), c])).toEqual(outdated);
  expect(next([c])).toEqual(outdated);
  expect(next([c], { 'b/1': 'another' })).toEqual(outdated);
});

test('a candidate is outdated when one that it had passed over has another chance', () => {
  expect(next([built('a', 'checking'), built('b', 'checking')])).toEqual(tells('b', 'outdated'));
});

test.each(['advancing', 'stopping'])('a landing that is %s is told nothing', (path) => {
  expect(next([built('b', path, { on: 'gone' })])).toBeUndefined();
});
