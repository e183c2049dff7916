import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, expect, jest, test } from '@jest/globals';
import {
  assign,
  createActor,
  createMachine,
  fromCallback,
  fromObservable,
  fromPromise,
  raise,
  sendParent,
  sendTo,
  setup,
  spawnChild,
  toPromise,
  waitFor,
} from 'xstate';
import { memoryDisk, openDurable } from '../../../persistence/index.js';
import { load } from '../../../persistence/load.js';
import { repoWith } from '../../driver.js';
import { during, never, watchedDisk } from './disks.js';

const onDisk = (disk, id = 'a') => load(disk, { migrations: [] }).records.get(id)?.data;
const day = 86_400_000;

afterEach(() => void jest.useRealTimers());

test('through real kills no effect is lost or begins early, and only one under way is repeated', async () => {
  const repo = await repoWith(null);
  const folder = join(repo.scratch, 'orders');
  const program = fileURLToPath(new URL('../counting.js', import.meta.url));
  const run = (killAfter) => repo.exec(process.execPath, [program, folder, 4, 25, killAfter], { reject: false });
  const kills = [1, 6, 11, 16, 3];
  for (const after of kills) expect((await run(after)).signal).toBe('SIGKILL');
  expect(await run(0)).toMatchObject({ exitCode: 0, stderr: '' });

  const notes = readFileSync(join(folder, 'effects'), 'utf8').trim().split('\n');
  const effects = notes.map((line) => line.split(' '));
  expect(effects.filter(([, step, stored]) => step !== stored)).toEqual([]);
  expect(new Set(notes).size).toBe(4 * 25);
  expect(notes.length).toBeLessThanOrEqual(4 * (25 + kills.length));

  await during(folder, async (durable) => {
    expect([...durable.snapshots().values()].map(({ status }) => status)).toEqual(Array(4).fill('done'));
    await expect(openDurable(folder)).rejects.toMatchObject({ kind: 'busy' });
  });
});

test('inline and callback effects wait for the disk, and one whose state is left first never begins', async () => {
  const disk = memoryDisk();
  const seen = [];
  const listen = fromCallback(({ receive }) => {
    seen.push(`began in ${onDisk(disk).value}`);
    receive(({ type }) => {
      seen.push(type);
      throw new Error('deaf');
    });
  });
  const machine = createMachine({
    initial: 'first',
    states: {
      first: { invoke: { src: fromPromise(async () => seen.push('first')) }, on: { next: 'second' } },
      second: {
        invoke: { id: 'ear', src: listen, onError: 'done' },
        on: { speak: { actions: sendTo('ear', { type: 'hello' }) } },
      },
      done: { type: 'final' },
    },
  });
  await during(disk, async (durable) => {
    const actor = durable.start(machine, { id: 'a' });
    expect(durable.start(machine, { id: 'a' })).toBe(actor);
    for (const type of ['next', 'speak']) actor.send({ type });
    await toPromise(actor);
  });
  expect(seen).toEqual(['began in second', 'hello']);
});

test('machines that move together share one write, and an event that changes nothing costs none', async () => {
  const disk = memoryDisk();
  const append = jest.spyOn(disk, 'append');
  const machine = createMachine({ initial: 'off', states: { off: { on: { flip: 'on' } }, on: {} } });
  await during(disk, async (durable) => {
    const actors = Array.from({ length: 50 }, (_, id) => durable.start(machine, { id: `m${id}` }));
    for (const round of [1, 2]) {
      for (const actor of actors) actor.send({ type: 'flip', round });
      await durable.flushed();
    }
    await durable.forget('m0');
  });
  expect(append).toHaveBeenCalledTimes(2);
  await during(disk, async (durable) => {
    expect(['m0', 'm1'].map((id) => durable.start(machine, { id }).getSnapshot().value)).toEqual(['off', 'on']);
  });
});

test('a spawned child keeps its own progress, also when the store closes in the same turn', async () => {
  const disk = memoryDisk();
  const child = createMachine({
    initial: 'one',
    states: { one: { on: { go: 'two' } }, two: { on: { go: { actions: sendParent({ type: 'finish' }) } } } },
  });
  const machine = setup({ actors: { child } }).createMachine({
    context: ({ spawn }) => ({ child: spawn('child', { id: 'kid', systemId: 'kid' }) }),
    initial: 'waiting',
    states: { waiting: { on: { finish: 'done' } }, done: { type: 'final' } },
    output: 'finished',
  });
  const first = await openDurable(disk);
  const parent = first.start(machine, { id: 'a' });
  await first.flushed();
  parent.getSnapshot().context.child.send({ type: 'go' });
  parent.stop();
  await first.close();
  expect(() => first.start(machine, { id: 'a' })).toThrow('closed');

  await during(disk, (durable) => durable.start(machine, { id: 'a' }).system.get('kid').send({ type: 'go' }));
  expect(await during(disk, (durable) => toPromise(durable.start(machine, { id: 'a' })))).toBe('finished');
});

test('a history state is restored, and an observable is subscribed to again', async () => {
  const disk = memoryDisk();
  const subscribe = jest.fn(() => ({ unsubscribe() {} }));
  const machine = createMachine({
    invoke: { src: fromObservable(() => ({ subscribe })) },
    initial: 'on',
    states: {
      on: {
        initial: 'low',
        on: { go: 'off' },
        states: { low: { on: { go: 'high' } }, high: {}, last: { type: 'history' } },
      },
      off: { on: { go: 'on.last' } },
    },
  });
  const go = async (durable) => {
    const actor = durable.start(machine, { id: 'a' });
    actor.send({ type: 'go' });
    await durable.flushed();
    await new Promise(setImmediate);
    return actor.getSnapshot().value;
  };
  for (const value of [{ on: 'high' }, 'off', { on: 'high' }]) expect(await during(disk, go)).toEqual(value);
  expect(subscribe).toHaveBeenCalledTimes(3);
});

test('timers keep their deadlines, a spent one stays spent, and a new one counts from the restore', async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'queueMicrotask', 'nextTick'] });
  const disk = memoryDisk();
  const heard = [];
  const hear = (word) => ({ actions: () => heard.push(word) });
  const chart = (more) =>
    setup({ delays: { soon: () => 5000 } }).createMachine({
      entry: raise({ type: 'ring' }, { delay: 10 * day }),
      on: { ring: hear('raised') },
      after: { 1000: hear('second'), [30 * day]: hear('month'), ...more },
    });
  await during(disk, async (durable) => {
    durable.start(chart(), { id: 'a' });
    jest.advanceTimersByTime(2000);
  });
  expect(jest.getTimerCount()).toBe(0);
  jest.setSystemTime(Date.now() + 30 * day - 60_000);
  await during(disk, async (durable) => {
    durable.start(chart({ soon: hear('new') }), { id: 'a' });
    jest.advanceTimersByTime(57_000);
    expect(heard).toEqual(['second', 'raised', 'new']);
    jest.advanceTimersByTime(1000);
    expect(heard.at(-1)).toBe('month');
  });
});

test.each([
  ['a.context.seen is an instance of WeakMap', assign({ seen: () => new WeakMap() })],
  ['a.context.list.0 is a function', assign({ list: () => [never] })],
  ['a.context.other is an actor of another machine', assign({ other: () => createActor(createMachine({})) })],
  ['a/inline runs logic that has no name', assign({ it: ({ spawn }) => spawn(fromPromise(never), { id: 'inline' }) })],
  ['a/kid.input.done is a function', spawnChild('work', { id: 'kid', input: () => ({ done: never }) })],
])('when %s, that machine fails aloud and stays stored as it was', async (message, actions) => {
  const disk = memoryDisk();
  const work = jest.fn(never);
  const machine = setup({ actors: { work: fromPromise(work) } }).createMachine({
    initial: 'sound',
    states: { sound: { on: { go: { target: 'spoilt', actions } } }, spoilt: { invoke: { src: 'work' } } },
  });
  await during(disk, async (durable) => {
    const [actor] = ['a', 'b'].map((id) => durable.start(machine, { id }));
    await durable.flushed();
    actor.send({ type: 'go' });
    await expect(toPromise(actor)).rejects.toThrow(message);
    await expect(durable.flushed()).rejects.toMatchObject({ kind: 'unstorable' });
    await durable.flushed('b');
    expect(durable.start(machine, { id: 'a' }).getSnapshot().value).toBe('sound');
  });
  expect(work).not.toHaveBeenCalled();
});

test('a write that fails stops the machine before its effect', async () => {
  const disk = { ...memoryDisk(), append: () => Promise.reject(new Error('no space left')) };
  const work = jest.fn(never);
  const durable = await openDurable(disk);
  const actor = durable.start(createMachine({ invoke: { src: fromPromise(work) } }), { id: 'a' });
  await expect(toPromise(actor)).rejects.toThrow('no space left');
  await expect(durable.close()).rejects.toThrow('no space left');
  expect(work).not.toHaveBeenCalled();
});

test('a changed chart is refused until a migration fits it, and the older program is refused after that', async () => {
  const disk = memoryDisk();
  const chart = (state, work) => {
    const states = { [state]: { invoke: { id: 'work', src: 'work', onDone: 'end' } }, end: { type: 'final' } };
    const child = setup({ actors: { work: fromPromise(work) } }).createMachine({ initial: state, states });
    return setup({ actors: { child } }).createMachine({
      initial: 'busy',
      states: { busy: { invoke: { id: 'child', src: 'child', onDone: 'idle' } }, idle: {} },
    });
  };
  const renamed = chart('new', async () => {});
  await during(disk, (durable) => durable.start(chart('old', never), { id: 'a' }));
  await during(disk, (durable) => expect(() => durable.start(renamed, { id: 'a' })).toThrow('a/child, in state "old"'));

  const rename = (snapshot) => {
    snapshot.children.child.snapshot.value = 'new';
    return snapshot;
  };
  await expect(openDurable(disk, { migrations: [() => undefined] })).rejects.toThrow('gave no snapshot for a');
  const finish = (durable) => waitFor(durable.start(renamed, { id: 'a' }), ({ value }) => value === 'idle');
  await during(disk, finish, { migrations: [rename] });
  await expect(openDurable(disk)).rejects.toMatchObject({ kind: 'newer' });
});

test('a lost record is refused until the loss is accepted', async () => {
  const disk = memoryDisk();
  const machine = createMachine({ initial: 'off', states: { off: { on: { flip: 'on' } }, on: {} } });
  const crashed = await openDurable(disk);
  const actor = crashed.start(machine, { id: 'a' });
  await crashed.flushed();
  actor.send({ type: 'flip' });
  await crashed.flushed();
  await disk.replace('journal.jsonl', Buffer.from(String(disk.read('journal.jsonl')).replace('"on"', '"no"')));

  await expect(openDurable(disk)).rejects.toMatchObject({ kind: 'damaged' });
  await during(disk, () => {}, { acceptLosses: true });
  expect(await during(disk, (durable) => durable.snapshots().get('a').value)).toBe('off');
});

test('live values are stored by name, in a context and in an input, and are the new ones after a restore', async () => {
  const disk = memoryDisk();
  const work = fromPromise(({ input }) => input.db.query(input.log));
  const machine = setup({ actors: { work } }).createMachine({
    context: ({ input }) => input,
    initial: 'busy',
    states: {
      busy: { invoke: { src: 'work', input: ({ context }) => context, onDone: 'end' } },
      end: { type: 'final' },
    },
  });
  const liveWith = (query) => {
    const db = { query };
    return { db: Object.assign(db, { pool: { db } }), log: jest.fn(), signal: new AbortController().signal };
  };
  const [first, second] = [liveWith(never), liveWith(async (log) => log('asked'))];
  await during(disk, (durable) => durable.start(machine, { id: 'a', input: first, live: first }));
  await during(disk, async (durable) => {
    expect(() => durable.start(machine, { id: 'a' })).toThrow('the live value "db"');
    expect(() => durable.start(machine, { id: 'b', live: { port: 80 } })).toThrow('live.port must be an object');
    const actor = durable.start(machine, { id: 'a', live: second });
    await toPromise(actor);
    expect(actor.getSnapshot().context.signal).toBe(second.signal);
  });
  expect(second.log.mock.calls).toEqual([['asked']]);
});

test.each([
  ['a.context.done is a function', { context: { done: never } }],
  ['a/w.input is an instance of Promise', { invoke: { id: 'w', src: fromPromise(never), input: never } }],
  ['a invokes "absent" with no logic', { invoke: { src: 'absent' } }],
  ["reading 'cents'", { context: ({ input }) => ({ cents: input.cents }) }],
])('start throws "%s" before any action, and stores nothing', async (message, config) => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  const entry = jest.fn();
  await during(memoryDisk(), async (durable) => {
    expect(() => durable.start(createMachine({ ...config, entry }), { id: 'a' })).toThrow(message);
    await durable.flushed();
    expect([durable.snapshots().size, entry.mock.calls]).toEqual([0, []]);
  });
  warn.mockRestore();
});

test('start throws for a first delayed event that cannot be stored, and leaves no timer and no effect', async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'queueMicrotask', 'nextTick'] });
  const work = jest.fn(never);
  const machine = createMachine({
    entry: raise({ type: 'x', never }, { delay: 5 }),
    invoke: { src: fromPromise(work) },
  });
  await during(memoryDisk(), async (durable) => {
    expect(() => durable.start(machine, { id: 'a' })).toThrow('event.never is a function');
    expect(() => durable.start(fromPromise(work), { id: 'a' })).toThrow('not an XState machine');
    await durable.flushed();
    expect([durable.snapshots().size, jest.getTimerCount()]).toEqual([0, 0]);
  });
  expect(work).not.toHaveBeenCalled();
});

test('resume needs no input, and refuses an id that has nothing stored', async () => {
  const disk = memoryDisk();
  const machine = createMachine({ context: ({ input }) => ({ cents: input.cents }) });
  await during(disk, (durable) => durable.start(machine, { id: 'a', input: { cents: 5 } }));
  await during(disk, (durable) => {
    expect(durable.resume(machine, { id: 'a' }).getSnapshot().context).toEqual({ cents: 5 });
    expect(() => durable.resume(machine, { id: 'b' })).toThrow(expect.objectContaining({ kind: 'missing' }));
  });
});

test('what one machine sends to another is stored with both', async () => {
  const disk = watchedDisk();
  const flips = (actions) =>
    createMachine({ initial: 'off', states: { off: { on: { go: { target: 'on', actions } } }, on: {} } });
  await during(disk, async (durable) => {
    const b = durable.start(flips(), { id: 'b' });
    const a = durable.start(flips(sendTo(b, { type: 'go' })), { id: 'a' });
    await durable.flushed();
    a.send({ type: 'go' });
    await durable.flushed();
    expect(['a', 'b'].map((id) => onDisk(disk.crashed(), id).value)).toEqual(['on', 'on']);
  });
});

test('a migration that does not fit can be mended, and one that has been used is not used again', async () => {
  const disk = memoryDisk();
  const chart = (state) => createMachine({ context: { at: new Date(1) }, initial: state, states: { [state]: {} } });
  const renaming = (value) => (snapshot) => ({
    ...snapshot,
    value,
    context: { at: new Date(+snapshot.context.at + 1) },
  });
  const start = (durable) => durable.start(chart('new'), { id: 'a' }).getSnapshot().context.at.getTime();
  await during(disk, (durable) => durable.start(chart('old'), { id: 'a' }));
  await expect(during(disk, start, { migrations: [renaming('wrong')] })).rejects.toMatchObject({ kind: 'misfit' });
  const times = [];
  for (const count of [1, 1, 3, 3])
    times.push(await during(disk, start, { migrations: Array(count).fill(renaming('new')) }));
  expect(times).toEqual([2, 2, 4, 4]);
});
