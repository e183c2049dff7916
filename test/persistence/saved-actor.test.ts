import { expect, test } from '@jest/globals';
import { createActor, fromPromise, setup, waitFor } from 'xstate';
import { load } from '../../persistence/load.js';
import { saveEachTransition, writtenAhead } from '../../persistence/saved-actor.js';
import { fits } from '../../persistence/snapshot-fit.js';
import { firstFormat, open, storeWith } from './memory.js';

const never = () => new Promise(() => {});
const chart = (states, work = never) =>
  setup({ actors: { work: fromPromise(work), other: fromPromise(never) } }).createMachine({
    initial: Object.keys(states)[0],
    states,
  });

const errand = {
  idle: { on: { go: 'working' } },
  working: { invoke: { id: 'work', src: 'work', onDone: 'finished' }, on: { cancel: 'idle' } },
  finished: { type: 'final' },
};

function start(store, work, snapshot) {
  const guarded = ({ signal }) => writtenAhead(store).then(() => signal.aborted || work());
  const onError = (error) => expect(error).toBeUndefined();
  return saveEachTransition(chart(errand, guarded), {
    id: 'errand',
    stored: snapshot,
    onError,
    put: (saved, { type }) => store.put('errand', saved, { type }),
  }).start();
}

test('an effect begins only once the snapshot that calls for it is on disk', async () => {
  const { disk, store } = await storeWith([]);
  let seen = {};
  const actor = start(store, () => {
    seen = load(disk, firstFormat).records.get('errand');
  });
  await store.flushed();
  actor.send({ type: 'go' });
  await waitFor(actor, ({ status }) => status === 'done');
  expect(seen).toMatchObject({ data: { value: 'working' }, cause: { type: 'go' } });
});

test('an effect never begins if its state was left before the write ended', async () => {
  const { store } = await storeWith([]);
  let runs = 0;
  const actor = start(store, () => runs++);
  for (const type of ['go', 'cancel', 'go']) actor.send({ type });
  await waitFor(actor, ({ status }) => status === 'done');
  expect(runs).toBe(1);
});

test('a restored machine runs its effect again, and writes nothing until it moves', async () => {
  const { disk, store } = await storeWith([]);
  start(store, never).send({ type: 'go' });
  await store.flushed();
  const next = await open(disk);
  const actor = start(next, () => {}, next.records.get('errand').data);
  expect(next.isDirty()).toBe(false);
  await waitFor(actor, ({ value }) => value === 'finished');
});

const invoke = { id: 'work', src: 'work' };
const inside = (states) => ({ outer: { initial: Object.keys(states)[0], states } });
const side = { initial: 'on', states: { on: {} } };
const nested = inside({ inner: { invoke } });
const parallel = { both: { type: 'parallel', states: { left: side, right: side } } };

test.each([
  ['the same chart', true, nested, nested],
  ['a chart with a new state', true, nested, inside({ first: {}, inner: { invoke } })],
  ['the same parallel chart', true, parallel, parallel],
  ['a renamed state', false, nested, inside({ renamed: { invoke } })],
  ['a state that gained children', false, nested, inside({ inner: { invoke, ...side } })],
  ['a state that lost its children', false, nested, { outer: { invoke } }],
  ['a state that lost its actor', false, nested, inside({ inner: {} })],
  ['a state that gained an actor', false, nested, inside({ inner: { invoke: [invoke, { id: 'b', src: 'other' }] } })],
  ['another actor under the same id', false, nested, inside({ inner: { invoke: { id: 'work', src: 'other' } } })],
  ['a new region', false, parallel, { both: { type: 'parallel', states: { left: side, right: side, mid: side } } }],
])('whether a stored snapshot fits %s is %s', (_, expected, before, now) => {
  const stored = JSON.parse(JSON.stringify(createActor(chart(before)).start().getPersistedSnapshot()));
  expect(fits(chart(now), stored)).toBe(expected);
});
