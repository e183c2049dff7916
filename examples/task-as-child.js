// The task machine as the child of another machine, with no git and no disk. A newsroom has a headline written, and
// the task machine supplies the attempts, the gates and the repair. It runs in a browser as well.
//
//   node examples/task-as-child.js

import { executionOf, findingOf, taskActors, taskMachine, taskPolicy } from 'ashore/machines';
import { createActor, sendTo, setup } from 'xstate';

// To the machine, work is four opaque names. Here each is the text itself.
const workOf = (text) => ({ commit: text, tree: text, base: '', baseTree: '' });
let desk = '';

const headline = taskMachine.provide({
  actors: taskActors({
    rebase: async ({ work }) => ({ work: work ?? workOf(''), conflicts: [], stale: [] }),
    async execute({ attempt, findings }) {
      desk = findings.length === 0 ? 'Ferry service to resume after a long and stormy week' : 'Ferries sail again';
      console.log(`attempt ${attempt}: ${desk}`);
      return executionOf({ kind: 'finished' });
    },
    capture: async () => ({ kind: 'captured', work: workOf(desk), nested: [] }),
    async check({ request: { work } }) {
      if (work.commit.length <= 30) return { kind: 'passed', by: null, flaky: [] };
      return { kind: 'failed', findings: [findingOf('check', work.commit, { title: 'over 30 characters' })] };
    },
    land: async ({ work }) => ({ kind: 'landed', commit: work.commit, by: null, flaky: [] }),
  }),
});

const isIn =
  (state) =>
  ({ event }) =>
    event.snapshot.matches(state);

const newsroom = setup({ actors: { headline } }).createMachine({
  initial: 'writing',
  states: {
    writing: {
      entry: sendTo('headline', { type: 'admit', policy: taskPolicy({ attempts: 2 }) }),
      invoke: {
        id: 'headline',
        src: 'headline',
        input: { name: 'front-page' },
        // A blocked task is not done: it waits for `retry`.
        onSnapshot: { guard: isIn('blocked'), target: 'spiked' },
        onDone: { target: 'printed', actions: () => console.log(`printed: ${desk}`) },
      },
    },
    printed: { type: 'final' },
    spiked: { type: 'final', entry: () => console.log('spiked') },
  },
});

createActor(newsroom).start();
