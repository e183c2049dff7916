import * as xstate from 'xstate';

// What a sample imports as XState. It notes the sample's machines, and what the sample would give and send to them.

export * from 'xstate';

export const seen = { machines: [], started: undefined, events: [] };

/** The promise actors that have begun, each with the function that lets it go on. */
export const waiting = new Map();

const noted = (machine) => seen.machines.push(machine) && machine;

export const createMachine = (...args) => noted(xstate.createMachine(...args));

export function setup(options) {
  const made = xstate.setup(options);
  return { ...made, createMachine: (config) => noted(made.createMachine(config)) };
}

export function createActor(machine, { input } = {}) {
  seen.started = machine && { machine, input };
  const actor = { start: () => actor, subscribe() {}, send: (event) => seen.events.push(event) };
  return actor;
}

export const fromPromise = (work) =>
  xstate.fromPromise((args) => new Promise((go) => waiting.set(args.self, go)).then(() => work(args)));
