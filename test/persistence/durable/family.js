import { assign, fromPromise, sendParent, setup } from 'xstate';

/** A machine with spawned children, each with an effect, a timer and a count. The release can store it too. */
export function family(work) {
  const says = (word) =>
    sendParent(({ self, event }) => ({ type: 'hear', text: `${event.output ?? self.id} ${word}` }));
  const kid = setup({ actors: { work: fromPromise(work) } }).createMachine({
    context: { steps: 0 },
    invoke: { src: 'work', input: ({ self }) => self.id, onDone: { actions: says('worked') } },
    after: { 300: { actions: says('rang') } },
    on: { step: { actions: assign({ steps: ({ context }) => context.steps + 1 }) } },
  });
  return setup({ actors: { kid } }).createMachine({
    context: ({ spawn }) => ({ heard: [], kids: ['first', 'second'].map((id) => spawn('kid', { id, systemId: id })) }),
    on: { hear: { actions: assign({ heard: ({ context, event }) => [...context.heard, event.text] }) } },
  });
}
