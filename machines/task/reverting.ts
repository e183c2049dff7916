import { inWorkspace, stop } from '../invokes.js';
import { idOf, keyOf } from '../keys.js';
import { endedAs, output } from '../params.js';
import { present } from '../present.js';
import { taskSetup } from './setup.js';

const reverted = { guard: 'revertLanded', target: '#task.blocked', actions: 'noteRevert' } as const;
const noteOutcome = { type: 'noteRevertOutcome', params: output } as const;

/** A landed task's inverse goes through the merge queue like any other change. If that fails, the task stays landed. */
export const reverting = taskSetup.createStateConfig({
  tags: 'reverting',
  initial: 'starting',
  on: { halt: { guard: 'asksToCancel', target: '.stopping', actions: 'noteHalt' } },
  states: {
    starting: { always: [{ guard: 'revertFollowsOthers', target: 'following' }, { target: 'queued' }] },
    // One of a cascade. It stays out of the merge queue, where it would land even if a revert ahead of it failed.
    following: {
      entry: 'nextStep',
      invoke: {
        id: 'awaitReverts',
        src: 'awaitReverts',
        input: ({ context }) => ({ key: keyOf(context), after: present(context.revert?.after) }),
        onDone: [
          { guard: endedAs('clear'), target: 'queued' },
          {
            target: 'settled',
            actions: {
              type: 'noteRevertOutcome',
              params: ({ event: { output } }) => (output.kind === 'gaveOut' ? output : null),
            },
          },
        ],
      },
    },
    queued: {
      tags: ['queued', 'quiet'],
      // Take a new key. Under the last one, a `stop` would take the task's own landing for the revert's.
      entry: 'nextStep',
      invoke: {
        id: 'acquire',
        src: 'acquire',
        input: ({ context: { name, holds } }) => ({
          holder: idOf('task', name),
          has: holds,
          workspace: 'work',
          isExtra: true,
          seat: false,
          locks: [],
        }),
      },
      on: { granted: { target: 'landing', actions: 'hold' } },
    },
    landing: {
      entry: 'nextStep',
      invoke: {
        id: 'land',
        src: 'land',
        input: ({ context }) => ({
          ...inWorkspace(context),
          work: present(context.revert).work,
          infraRetries: present(context.policy).infraRetries,
        }),
        onDone: [
          { guard: endedAs('stopped'), target: 'queued' },
          { target: 'settled', actions: noteOutcome },
        ],
      },
    },
    stopping: {
      tags: 'stopping',
      on: { halt: undefined },
      invoke: { ...stop, onDone: { target: 'settled', actions: noteOutcome } },
    },
    settled: { always: [reverted, { target: '#task.landed' }] },
  },
});
