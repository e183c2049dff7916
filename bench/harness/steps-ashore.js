import assert from 'node:assert/strict';
import { openDurable } from 'ashore/persistence';
import { assign, createMachine, fromPromise, toPromise } from 'xstate';
import { step, stepsEach, timeMachines } from './steps.js';

const order = JSON.parse(process.argv[2]);

const add = assign({ sum: ({ context, event }) => context.sum + event.output });
const steps = Array.from({ length: stepsEach }, (_, index) => [
  `step${index}`,
  { invoke: { src: 'step', onDone: { target: `step${index + 1}`, actions: add } } },
]);
const machine = createMachine({
  context: { sum: 0 },
  initial: 'step0',
  states: { ...Object.fromEntries(steps), [`step${stepsEach}`]: { type: 'final' } },
  output: ({ context }) => context.sum,
}).provide({ actors: { step: fromPromise(step) } });

const durable = await openDurable('machines');
const figures = await timeMachines(order, async (id) => {
  const sum = await toPromise(durable.start(machine, { id }));
  await durable.flushed(id);
  return sum;
});
await durable.close();

const reopened = await openDurable('machines');
const stored = [...reopened.snapshots().values()].map(({ status, context }) => [status, context.sum]);
await reopened.close();
assert.deepEqual(stored, Array(order.warmUp + order.machines).fill(['done', stepsEach]));
console.log(JSON.stringify(figures));
