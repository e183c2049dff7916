import { createHash } from 'node:crypto';
import { parentPort, workerData } from 'node:worker_threads';
// The engine loads this on demand, and simulated time would run on while the file is read.
import '../../dist/engine/report/comments.js';
import { createMachineRegistry } from '../../dist/engine/runtime/machine-registry.js';
import { Simulation } from './simulation.js';

// `provide` compiles the whole chart again, for each of a seed's engines. Only one of them lives at a time, so they
// can share one chart and change its actors.
for (const { machine } of Object.values(createMachineRegistry({}))) {
  const shared = machine.provide({});
  machine.provide = (given) => {
    for (const part in given) shared.implementations[part] = { ...machine.implementations[part], ...given[part] };
    return shared;
  };
}

let current;
// Either would end a real engine's process.
for (const event of ['unhandledRejection', 'uncaughtException']) {
  process.on(event, (error) => {
    if (!current) throw error;
    current.fail(`${event}: ${error?.stack ?? error?.message}`);
  });
}

export async function simulate(seed) {
  current = new Simulation(seed);
  return current.run().finally(() => {
    current = undefined;
  });
}

export const digestOf = (trace) => createHash('sha1').update(trace.join('\n')).digest().readUInt32BE();

/** What the report needs of one seed. */
async function outcomeOf(seed) {
  const { failure, injected, reached, trace, written, issues } = await simulate(seed);
  const tasks = written.tasks.length + issues.all.length;
  return { seed, failure, tasks, injected, reached: [...reached], digest: digestOf(trace) };
}

if (workerData) {
  const { first, end, stride, deadline } = workerData;
  // Every abort makes an error, and its stack costs more than the rest of the transition. A replay has the stacks.
  Error.stackTraceLimit = 0;
  for (let seed = first; seed < end && Date.now() < deadline; seed += stride)
    parentPort.postMessage(await outcomeOf(seed));
}
