import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { assign, createMachine, fromPromise, raise, setup, toPromise, waitFor } from 'xstate';
import { decode, encode } from '../../../persistence/durable/codec.js';
import { edited, editsBetween } from '../../../persistence/durable/edits.js';
import { memoryDisk } from '../../../persistence/index.js';
import { load } from '../../../persistence/load.js';
import { during, never, watchedDisk } from './disks.js';

const holder = createMachine({ context: ({ input }) => input });

/** The context as the next process finds it. */
async function restored(input, live = {}, options = {}) {
  const disk = memoryDisk();
  await during(disk, (durable) => durable.start(holder, { id: 'a', input, live }));
  return during(disk, (durable) => durable.resume(holder, { id: 'a', live }).getSnapshot().context, options);
}

const rich = () => ({
  when: new Date(1e12),
  byDay: new Map([[new Date(0), { constructor: new Set([1n, undefined]) }]]),
  numbers: [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, Number.NaN, 2n ** 70n],
  others: [/a.b/gi, new URL('http://localhost/a'), Buffer.from('bytes'), new Float32Array([1.5]), undefined],
  failure: Object.assign(new RangeError('too far', { cause: new Error('deep') }), { code: 7n }),
});

test('rich values survive in a context, an input, a delayed event and an output', async () => {
  const disk = watchedDisk();
  const chart = (work) =>
    setup({ actors: { work: fromPromise(work) } }).createMachine({
      context: { kept: rich() },
      invoke: { src: 'work', input: rich, onDone: { actions: assign({ input: ({ event }) => event.output }) } },
      entry: raise({ type: 'late', value: rich() }, { delay: 1 }),
      on: { late: { actions: assign({ late: ({ event }) => event.value }) } },
      initial: 'open',
      states: {
        open: { always: { guard: ({ context }) => context.input && context.late, target: 'end' } },
        end: { type: 'final' },
      },
      output: ({ context }) => context,
    });
  const finish = (durable) =>
    toPromise(
      durable.start(
        chart(async ({ input }) => input),
        { id: 'a' },
      ),
    );
  await during(disk, (durable) => durable.start(chart(never), { id: 'a' }));
  const all = { kept: rich(), input: rich(), late: rich() };
  expect(await during(disk, finish)).toEqual(all);
  expect(await during(disk, finish)).toEqual(all);
  expect(await during(disk, (durable) => durable.snapshots().get('a').output)).toEqual(all);
});

test('any mix of those values comes back equal', () => {
  const rules = { withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true };
  const key = fc.oneof(fc.string(), fc.constantFrom('__proto__', 'constructor', 'json'));
  const values = [fc.string(), fc.integer(), fc.boolean(), fc.constantFrom(null, Number.NaN, Number.POSITIVE_INFINITY)];
  fc.assert(
    fc.property(fc.anything({ ...rules, key, values }), (value) => {
      const stored = JSON.parse(JSON.stringify(encode({ value }, 'a', () => undefined)));
      expect(fc.stringify(decode(stored, {}))).toBe(fc.stringify({ value }));
    }),
    { numRuns: 300 },
  );
});

test('an error keeps its class, stack, cause and fields, but not a field that cannot be stored', async () => {
  class Declined extends Error {}
  const error = Object.assign(new Declined('no funds', { cause: new TypeError('deep') }), {
    status: 402,
    retry: never,
  });
  error.self = error;
  const input = { error, many: new AggregateError([error], 'all'), aborted: AbortSignal.abort().reason };
  // A migration sees the error without its class, and must not lose that.
  const back = await restored(input, { Declined }, { migrations: [(snapshot) => snapshot] });
  expect(back.error).toBeInstanceOf(Declined);
  expect(back.error.cause).toBeInstanceOf(TypeError);
  expect([back.error.message, back.error.stack, { ...back.error }]).toEqual(['no funds', error.stack, { status: 402 }]);
  expect([back.many.errors[0].status, back.aborted.name]).toEqual([402, 'AbortError']);
});

test('data that looks like a mark stays data', async () => {
  const input = { a: { ashore$type: 'live', json: 'db', at: new Date(5) }, b: { xstate$$type: 1, id: 'kid' } };
  expect(await restored(input, { db: {} }, { migrations: [(snapshot) => snapshot] })).toEqual(input);
});

test('a plain context is plain JSON on disk', async () => {
  const disk = memoryDisk();
  const input = { list: [1, 'two', { three: null }], yes: true };
  await during(disk, (durable) => durable.start(holder, { id: 'a', input }));
  expect(load(disk, { migrations: [] }).records.get('a').data).toEqual({
    status: 'active',
    value: {},
    context: input,
    children: {},
  });
});

test('a change that an action makes in place is stored', async () => {
  const disk = memoryDisk();
  const machine = createMachine({
    context: () => ({ seen: new Set() }),
    on: { see: { actions: ({ context }) => context.seen.add(1) } },
  });
  await during(disk, (durable) => durable.start(machine, { id: 'a' }).send({ type: 'see' }));
  expect(await during(disk, (durable) => durable.snapshots().get('a').context)).toEqual({ seen: new Set([1]) });
});

test('an output that the parent has taken need not be storable', async () => {
  const onDone = { actions: assign({ status: ({ event }) => event.output.status }) };
  const machine = createMachine({ invoke: { src: fromPromise(async () => new Response()), onDone } });
  await during(memoryDisk(), async (durable) => {
    await waitFor(durable.start(machine, { id: 'a' }), ({ context }) => context.status);
    await durable.flushed();
    expect(durable.snapshots().get('a').context).toEqual({ status: 200 });
  });
});

test('the edits between two values turn one into the other, with its keys in order', () => {
  const key = fc.constantFrom('a', 'b', 'c', '1', '20', '4000000000', '__proto__');
  const value = fc.anything({ key, values: [fc.constantFrom(0, 1, null)], maxDepth: 3, maxKeys: 4 });
  fc.assert(
    fc.property(value, value, (before, after) => {
      const edits = JSON.parse(JSON.stringify(editsBetween(before, after)));
      expect(JSON.stringify(edited(before, edits))).toBe(JSON.stringify(after));
    }),
    { numRuns: 3000 },
  );
});
