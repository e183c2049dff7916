import { expect, jest, test } from '@jest/globals';
import {
  assign,
  createMachine,
  fromCallback,
  fromPromise,
  fromTransition,
  sendParent,
  sendTo,
  setup,
  spawnChild,
  stopChild,
  toPromise,
  waitFor,
} from 'xstate';
import { memoryDisk } from '../../../persistence/index.js';
import { load } from '../../../persistence/load.js';
import { during, never, watchedDisk } from './disks.js';

const keysOn = (disk) =>
  [...load(disk, { migrations: [] }).records.values()].flatMap(({ id, data }) => (data ? id : []));
const contextOf = (actor) => actor.getSnapshot().context;
const counts = assign({ count: ({ context }) => (context.count ?? 0) + 1 });
const holder = createMachine({
  context: ({ input, self }) => ({ ...input, self }),
  on: { hold: { actions: assign(({ event }) => event.values) }, count: { actions: counts } },
});

test('references to a parent, a sibling and oneself are restored, in a context, a map and an input', async () => {
  const disk = memoryDisk();
  const tell = jest.fn();
  const machine = setup({ actors: { holder, tell: fromCallback(tell) } }).createMachine({
    context: ({ spawn, self }) => ({
      kids: new Map(['a', 'b'].map((id) => [id, spawn('holder', { id, input: { parent: self } })])),
    }),
    invoke: { src: 'tell', input: ({ context, self }) => [self, context.kids.get('b')] },
  });
  await during(disk, (durable) => {
    const { kids } = contextOf(durable.start(machine, { id: 'm' }));
    kids.get('a').send({ type: 'hold', values: { sibling: kids.get('b') } });
  });
  for (const migrations of [[], [], [(snapshot) => snapshot]]) {
    const check = async (durable) => {
      const root = durable.start(machine, { id: 'm' });
      const { a, b } = root.getSnapshot().children;
      await new Promise((resolve) => tell.mockImplementation(resolve));
      const { parent, sibling, self } = contextOf(a);
      const found = [parent, sibling, self, ...contextOf(root).kids.values(), ...tell.mock.lastCall[0].input];
      expect(found.map((actor) => [root, a, b].indexOf(actor))).toEqual([0, 2, 1, 1, 2, 0, 2]);
    };
    await during(disk, check, { migrations });
  }
});

test('a reference to a stopped actor stays stopped, though a new one has its id', async () => {
  const disk = memoryDisk();
  const machine = setup({ actors: { holder } }).createMachine({
    context: ({ spawn }) => ({ first: spawn('holder', { id: 'b' }), a: spawn('holder', { id: 'a' }) }),
    entry: sendTo('a', ({ context }) => ({ type: 'hold', values: { sibling: context.first } })),
    on: { renew: { actions: [stopChild('b'), spawnChild('holder', { id: 'b' })] } },
  });
  await during(disk, (durable) => durable.start(machine, { id: 'm' }).send({ type: 'renew' }));
  for (const _ of [1, 2]) {
    await during(disk, (durable) => {
      const { context, children } = durable.start(machine, { id: 'm' }).getSnapshot();
      const actors = [context.first, contextOf(context.a).sibling, children.b];
      expect(actors.map((actor) => `${actor.id} ${actor.getSnapshot().status}`)).toEqual([
        'b stopped',
        'b stopped',
        'b active',
      ]);
    });
  }
});

test('inline children, and those with no id or the same id, all go on', async () => {
  const disk = memoryDisk();
  const began = [];
  const job = (name) => fromCallback(({ input }) => void began.push(`${name} ${input}`));
  const [named, given] = [job('named'), job('given')];
  const machine = setup({
    actors: { named },
    actions: { hire: spawnChild(job('action'), { input: 0 }) },
  }).createMachine({
    entry: 'hire',
    on: {
      go: {
        actions: [
          spawnChild(job('inline'), { input: ({ event }) => event.n }),
          spawnChild('named', { id: 'same', input: ({ event }) => -event.n }),
          assign(({ spawn, event }) => ({ last: [named, given].map((logic) => spawn(logic, { input: event.n })) })),
        ],
      },
    },
  });
  const jobsAfter = (ns) =>
    during(disk, async (durable) => {
      began.length = 0;
      const actor = durable.start(machine, { id: 'm', live: { given } });
      for (const n of ns) actor.send({ type: 'go', n });
      await durable.flushed();
      await new Promise(setImmediate);
      return began.toSorted();
    });
  const jobsOf = (...ns) =>
    ['action 0', ...ns.flatMap((n) => [`inline ${n}`, `named ${-n}`, `named ${n}`, `given ${n}`])].sort();
  expect(await jobsAfter([1, 2])).toEqual(jobsOf(1, 2));
  expect(await jobsAfter([3])).toEqual(jobsOf(1, 2, 3));
  expect(await jobsAfter([])).toEqual(jobsOf(1, 2, 3));
  await during(disk, (durable) => expect(() => durable.start(machine, { id: 'm' })).toThrow('the live value "given"'));
});

test('a finished child keeps its output, a failed one its error, and a stopped invoke stays stopped', async () => {
  const disk = memoryDisk();
  const sum = fromTransition((total, { n }) => total + n, 0n);
  const broken = createMachine({ on: { go: { actions: assign(() => JSON.parse('{')) } } });
  const listen = jest.fn();
  const machine = setup({ actors: { sum, broken, date: fromPromise(async () => new Date(7)) } }).createMachine({
    context: ({ spawn }) => ({ sum: spawn('sum'), date: spawn('date'), broken: spawn('broken') }),
    invoke: { id: 'ear', src: fromCallback(listen) },
    entry: stopChild('ear'),
    on: { 'xstate.*': { actions: counts }, hush: { actions: stopChild('ear') } },
  });
  await during(disk, async (durable) => {
    const root = durable.start(machine, { id: 'm' });
    root.send({ type: 'hush' });
    contextOf(root).sum.send({ type: 'add', n: 2n });
    await toPromise(contextOf(root).date);
    await durable.flushed();
    contextOf(root).broken.send({ type: 'go' });
  });
  await during(disk, async (durable) => {
    const root = durable.start(machine, { id: 'm' });
    await durable.flushed();
    const { sum, date, broken, count } = contextOf(root);
    expect([contextOf(sum), date.getSnapshot().output, broken.getSnapshot().error.name, count]).toEqual([
      2n,
      new Date(7),
      'SyntaxError',
      2,
    ]);
  });
  expect(listen).not.toHaveBeenCalled();
});

test('a reducer that was stopped does not come back', async () => {
  const disk = memoryDisk();
  const sum = fromTransition(() => 0, 0);
  const machine = createMachine({ entry: spawnChild(sum, { id: 'sum' }), on: { end: { actions: stopChild('sum') } } });
  await during(disk, (durable) => durable.start(machine, { id: 'm' }).send({ type: 'end' }));
  expect(keysOn(disk)).toEqual(['m']);
});

test("a child's delayed event for its parent is restored", async () => {
  const disk = memoryDisk();
  const child = createMachine({ entry: sendParent({ type: 'count' }, { delay: 1 }) });
  const machine = createMachine({ invoke: { src: child }, on: { count: { actions: counts } } });
  await during(disk, (durable) => durable.start(machine, { id: 'm' }));
  const counted = (durable) => waitFor(durable.start(machine, { id: 'm' }), ({ context }) => context.count);
  expect((await during(disk, counted)).context).toEqual({ count: 1 });
});

const worker = setup({ actors: { holder } }).createMachine({
  invoke: { src: 'holder' },
  on: { work: { actions: sendParent(({ self }) => ({ type: 'worked', id: self.id })) } },
});

/** The parent lists its children in its context, and that list changes with each one that comes or goes. */
const crew = setup({ actors: { worker } }).createMachine({
  context: { workers: [], results: {} },
  on: {
    hire: { actions: assign({ workers: ({ context, spawn }) => [...context.workers, spawn('worker')] }) },
    worked: {
      actions: [
        stopChild(({ event }) => event.id),
        counts,
        assign(({ context, event }) => ({
          workers: context.workers.filter(({ id }) => id !== event.id),
          results: event.isBrief ? {} : { ...context.results, [event.id]: new Date(0) },
        })),
      ],
    },
  },
});

async function bytesFor(count) {
  const disk = watchedDisk();
  await during(disk, async (durable) => {
    const root = durable.start(crew, { id: 'm' });
    for (let step = 0; step < 2 * count; step++) {
      const { workers } = contextOf(root);
      if (step < count) root.send({ type: 'hire' });
      else workers[workers.length >> 1].send({ type: 'work' });
      await durable.flushed();
      if (step % 97 > 0) continue;
      const found = await during(disk.crashed(), (next) => contextOf(next.start(crew, { id: 'm' })));
      expect(JSON.stringify(found)).toBe(JSON.stringify(contextOf(root)));
    }
  });
  expect(keysOn(disk).filter((key) => !key.startsWith('#0.'))).toEqual(['m']);
  return disk.written;
}

test('twice the children cost twice the bytes, and the records of those that have stopped are removed', async () => {
  const [some, twice] = [await bytesFor(200), await bytesFor(400)];
  expect(twice / some).toBeLessThan(2.4);
  expect(twice / 400).toBeLessThan(6000);
});

test('a restore rewrites no child, and forget removes them all', async () => {
  const disk = watchedDisk();
  await during(disk, (durable) => {
    for (let n = 0; n < 50; n++) durable.start(crew, { id: 'm' }).send({ type: 'hire' });
  });
  await during(disk, async (durable) => {
    const before = disk.written;
    durable.start(crew, { id: 'm' });
    await durable.flushed();
    expect([disk.written - before, keysOn(disk).length]).toEqual([0, 101]);
    await durable.forget('m');
    expect(keysOn(disk)).toEqual([]);
  });
});

test('the folder of a machine whose children come and go stays bounded, and outlives its checkpoint', async () => {
  const disk = watchedDisk();
  const sizes = [];
  await during(disk, async (durable) => {
    const root = durable.start(crew, { id: 'm' });
    for (let round = 0; round < 120; round++) {
      for (const { id } of contextOf(root).workers) root.send({ type: 'worked', id, isBrief: true });
      for (let n = 0; n < 30; n++) root.send({ type: 'hire' });
      await durable.flushed();
      sizes.push(disk.size());
    }
    const { context, children } = await during(disk.crashed('snapshots.json'), (next) => next.snapshots().get('m'));
    expect([context.count, Object.keys(children).length]).toEqual([119 * 30, 30]);
  });
  expect(disk.written).toBeGreaterThan(2.5e6);
  expect(Math.max(...sizes)).toBeLessThan(0.7e6);
  expect(load(disk, { migrations: [] }).records.size).toBe(61);
});

test('with an edit lost, an accepted loss goes on from the state before it', async () => {
  const disk = watchedDisk();
  const input = { long: 'x'.repeat(9000) };
  const crashed = await during(disk, async (durable) => {
    for (let n = 0; n < 4; n++) {
      durable.start(holder, { id: 'm', input }).send({ type: 'count' });
      await durable.flushed();
    }
    return disk.crashed();
  });
  await crashed.replace(
    'journal.jsonl',
    Buffer.from(String(crashed.read('journal.jsonl')).replace('"to":3', '"to":9')),
  );
  await expect(during(crashed, never)).rejects.toThrow('The latest record of m cannot');
  await during(crashed, (durable) => durable.resume(holder, { id: 'm' }).send({ type: 'count' }), {
    acceptLosses: true,
  });
  expect([await during(crashed, (durable) => durable.snapshots().get('m').context.count), keysOn(crashed)]).toEqual([
    3,
    ['m'],
  ]);
});

test('a child is stored though an action reads the snapshots in the step that spawns it', async () => {
  const disk = memoryDisk();
  const look = jest.fn();
  const machine = setup({ actors: { holder } }).createMachine({
    on: {
      hire: { actions: [spawnChild('holder', { id: 'kid' }), look] },
      fire: { actions: [stopChild('kid'), look] },
    },
  });
  const childrenAfter = async (type) => {
    await during(disk, (durable) => {
      look.mockImplementation(() => durable.snapshots());
      durable.start(machine, { id: 'm' }).send({ type });
    });
    return during(disk, (durable) => Object.keys(durable.snapshots().get('m').children));
  };
  expect(await childrenAfter('hire')).toEqual(['kid']);
  expect(await childrenAfter('fire')).toEqual([]);
});

test('a save looks at no child that has not changed, and a finished child is removed when it is stopped', async () => {
  const disk = memoryDisk();
  const brief = createMachine({ initial: 'done', states: { done: { type: 'final' } } });
  const machine = setup({ actors: { holder, brief } }).createMachine({
    entry: spawnChild('holder', { id: 'idle' }),
    on: { hire: { actions: spawnChild('brief', { id: 'brief' }) }, fire: { actions: stopChild('brief') } },
  });
  await during(disk, async (durable) => {
    const root = durable.start(machine, { id: 'm' });
    const { idle } = root.getSnapshot().children;
    const looks = jest.fn(() => 'idle');
    Object.defineProperty(idle, 'id', { get: looks });
    const records = [];
    for (const type of ['hire', 'fire']) {
      root.send({ type });
      await durable.flushed();
      records.push(keysOn(disk).length);
    }
    expect([records, looks.mock.calls.length]).toEqual([[3, 2], 0]);
  });
});

test('a migration reaches a large machine whose last edit replaced its whole record', async () => {
  const disk = memoryDisk();
  const machine = createMachine({
    context: { text: 'x'.repeat(9000) },
    initial: 'open',
    states: { open: { on: { end: { target: 'ended', actions: assign({ text: '' }) } } }, ended: { type: 'final' } },
    output: 1,
  });
  await during(disk, (durable) => durable.start(machine, { id: 'm' }).send({ type: 'end' }));
  const migrations = [(snapshot) => ({ ...snapshot, output: 2 })];
  expect(await during(disk, (durable) => durable.snapshots().get('m').output, { migrations })).toBe(2);
});
