// A durable machine that has nothing to do with git: an order is charged, held for a while, and shipped. Kill it at any
// point and run it again. It goes on from there, and the hold still ends when it was first due to.
//
//   node examples/durable-order.js <folder> <order> [seconds to hold]

import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openDurable } from 'ashore/persistence';
import { fromPromise, setup, toPromise } from 'xstate';

const [folder = 'orders', id = 'order-1', seconds = '10'] = process.argv.slice(2);

/** An effect that is cut short runs again, so it looks for its own result first. A real one would send a key. */
const once = (what) =>
  fromPromise(async ({ input }) => {
    const receipt = join(folder, `${input.id}.${what}`);
    if (existsSync(receipt)) return;
    await writeFile(receipt, `${input.cents}\n`);
    console.log(`${what} ${input.id}`);
  });

const order = setup({
  actors: { charge: once('charged'), ship: once('shipped') },
  delays: { hold: ({ context }) => context.seconds * 1000 },
}).createMachine({
  context: ({ input }) => input,
  initial: 'charging',
  states: {
    charging: { invoke: { id: 'charge', src: 'charge', input: ({ context }) => context, onDone: 'holding' } },
    holding: { after: { hold: 'shipping' } },
    shipping: { invoke: { id: 'ship', src: 'ship', input: ({ context }) => context, onDone: 'done' } },
    done: { type: 'final' },
  },
});

const durable = await openDurable(folder);
const actor = durable.start(order, { id, input: { id, cents: 4200, seconds: Number(seconds) } });
console.log(`${id} is ${actor.getSnapshot().value}`);
actor.subscribe(({ value }) => durable.flushed().then(() => console.log(`${id} is ${value}`)));
await toPromise(actor);
await durable.close();
