import { assign, createMachine, fromPromise } from 'xstate';
import { step, stepsEach } from './steps.js';

const add = assign({ sum: ({ context, event }) => context.sum + event.output });
const steps = Array.from({ length: stepsEach }, (_, index) => [
  `step${index}`,
  { invoke: { src: 'step', onDone: { target: `step${index + 1}`, actions: add } } },
]);
export const machine = createMachine({
  context: { sum: 0 },
  initial: 'step0',
  states: { ...Object.fromEntries(steps), [`step${stepsEach}`]: { type: 'final' } },
  output: ({ context }) => context.sum,
}).provide({ actors: { step: fromPromise(step) } });
