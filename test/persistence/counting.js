import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { assign, fromPromise, setup, toPromise } from 'xstate';
import { folderDisk } from '../../dist/persistence/disk.js';
import { openDurable } from '../../dist/persistence/index.js';
import { load } from '../../dist/persistence/load.js';

// Counts in several machines at once, each through a child machine with an effect and a timer, and kills itself after
// as many effects as it is told. Each effect notes its own step beside the one that the disk holds as it begins.

const [folder, machines, steps, killAfter] = process.argv.slice(2);
let effects = 0;

const note = fromPromise(async ({ input: { id, step } }) => {
  const records = [...load(folderDisk(folder), { migrations: [] }).records.values()];
  const stored = records.find((record) => record.id.endsWith(`:${id}`))?.data;
  appendFileSync(join(folder, 'effects'), `${id} ${step} ${stored?.snapshot.context.step}\n`);
  if (++effects === Number(killAfter)) setTimeout(() => process.kill(process.pid, 'SIGKILL'), effects % 4);
});

const counter = setup({ actors: { note } }).createMachine({
  context: ({ input }) => ({ id: input, step: 1 }),
  initial: 'noting',
  states: {
    noting: { invoke: { src: 'note', input: ({ context }) => context, onDone: 'resting' } },
    resting: {
      after: {
        2: [
          { guard: ({ context }) => context.step === Number(steps), target: 'counted' },
          { target: 'noting', actions: assign({ step: ({ context }) => context.step + 1 }) },
        ],
      },
    },
    counted: { type: 'final' },
  },
});

const order = setup({ actors: { counter } }).createMachine({
  initial: 'counting',
  states: {
    counting: { invoke: { id: 'counter', src: 'counter', input: ({ self }) => self.id, onDone: 'done' } },
    done: { type: 'final' },
  },
});

const durable = await openDurable(folder);
await Promise.all(Array.from({ length: machines }, (_, index) => toPromise(durable.start(order, { id: `m${index}` }))));
await durable.close();
