import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { folderDisk, openDurable } from 'ashore/persistence';
import { assign, createActor, fromPromise, sendParent, setup, stopChild, toPromise } from 'xstate';

// One parent keeps its children in its context, and stops and counts each that finishes. Children come one a write,
// begin all at once, and take two steps each. One step ends in each turn, so that few changes share a write.

const { children, isStored } = JSON.parse(process.argv[2]);

let turn = Promise.resolve();
const step = fromPromise(() => (turn = turn.then(() => setImmediate())));

const child = setup({ actors: { step } }).createMachine({
  context: ({ input }) => ({ number: input }),
  initial: 'waiting',
  states: {
    waiting: { on: { go: 'first' } },
    first: { invoke: { src: 'step', onDone: 'second' } },
    second: { invoke: { src: 'step', onDone: 'done' } },
    done: { type: 'final', entry: sendParent(({ self }) => ({ type: 'finished', id: self.id })) },
  },
});

const parent = setup({ actors: { child } }).createMachine({
  context: { all: [], finished: 0 },
  initial: 'working',
  states: {
    working: {
      on: {
        add: {
          actions: assign({
            all: ({ context: { all }, spawn }) => [...all, spawn('child', { id: `c${all.length}`, input: all.length })],
          }),
        },
        finished: {
          actions: [stopChild(({ event }) => event.id), assign({ finished: ({ context }) => context.finished + 1 })],
        },
      },
      always: { guard: ({ context }) => context.finished === children, target: 'done' },
    },
    done: { type: 'final' },
  },
});

mkdirSync('machines');
const folder = folderDisk('machines');
let bytes = 0;
const counted = (write) => (name, data) => {
  bytes += data.length;
  return write(name, data);
};
const disk = { ...folder, append: counted(folder.append), replace: counted(folder.replace) };

const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
const durable = isStored ? await openDurable(disk) : undefined;
const actor = durable?.start(parent, { id: 'parent' }) ?? createActor(parent).start();
for (let count = 0; count < children; count++) {
  actor.send({ type: 'add' });
  await (durable?.flushed() ?? setImmediate());
}
for (const each of actor.getSnapshot().context.all) each.send({ type: 'go' });
await toPromise(actor);
await durable?.close();
const [ms, { user, system }] = [performance.now() - started, process.cpuUsage(cpuBefore)];
// The monitor sees a stall only when its own timer next fires.
await setTimeout(2);
const memory = process.resourceUsage().maxRSS * 1024;

if (durable) {
  const reopened = await openDurable('machines');
  assert.equal(reopened.snapshots().get('parent').context.finished, children);
  await reopened.close();
}
console.log(JSON.stringify({ bytes, stall: delay.max / 1e6, memory, ms, cpu: (user + system) / 1000 }));
