import assert from 'node:assert/strict';
import { openDurable } from 'ashore/persistence';
import { toPromise } from 'xstate';
import { stepsEach, timeMachines } from './steps.js';
import { machine } from './steps-machine.js';

const order = JSON.parse(process.argv[2]);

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
