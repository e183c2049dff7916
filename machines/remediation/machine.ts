import { assign, setup } from 'xstate';
import { effects } from '../effects.js';
import { type Assignment, type Execution, executionOf, ranItsCourse } from '../execution.js';
import { faultOf } from '../fault.js';
import type { Finding } from '../finding.js';
import { keyOf } from '../keys.js';
import { error, narrow, output } from '../params.js';
import { present } from '../present.js';
import type { Halt } from '../values.js';
import type { RemediationContext, Settlement } from './context.js';

/** From the task: the findings that are open now, or null if the repair never reached the gates. */
export interface Judged {
  type: 'judged';
  open: Finding[] | null;
}

function settlementOf({ assignment, execution }: RemediationContext, { open }: Judged): Settlement {
  if (!open || !ranItsCourse(present(execution))) return 'interrupted';
  // A new conflict is the doing of another task, and says nothing against this repair.
  const answered = new Set(assignment.findings.map(({ id }) => id));
  return open.every(({ id, source }) => source === 'conflict' && !answered.has(id)) ? 'fixed' : 'not-fixed';
}

const interrupted = executionOf({ kind: 'interrupted' });
const noteExecution = { type: 'noteExecution', params: output } as const;

/** One attempt to repair the findings against one commit, whatever their source. */
export const remediationMachine = setup({
  types: {} as {
    context: RemediationContext;
    input: { name: string; assignment: Assignment };
    events: Judged | { type: 'halt'; halt: Halt };
    output: Settlement | 'stale';
  },
  actors: effects('claimAttempt', 'execute', 'stopExecutor'),
  guards: { isCurrent: (_, claimed: boolean) => claimed },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    noteExecution: assign((_, execution: Execution) => ({ execution })),
    noteError: assign((_, cause: unknown) => ({ execution: executionOf({ kind: 'fault', fault: faultOf(cause) }) })),
    noteHalt: assign(({ event }) => ({ halt: narrow(event, 'halt').halt })),
    neverRan: assign({ execution: interrupted }),
    settle: assign(({ context, event }) => ({ settlement: settlementOf(context, narrow(event, 'judged')) })),
  },
}).createMachine({
  id: 'remediation',
  context: ({ input }) => ({ ...input, step: 0, execution: null, halt: null, settlement: null }),
  output: ({ context }) => context.settlement ?? 'stale',
  initial: 'claiming',
  states: {
    claiming: {
      on: { halt: { target: 'settling', actions: ['noteHalt', 'neverRan'] } },
      invoke: {
        id: 'claimAttempt',
        src: 'claimAttempt',
        input: ({ context }) => ({ remediation: context.name, assignment: context.assignment }),
        onDone: [{ guard: { type: 'isCurrent', params: output }, target: 'running' }, { target: 'stale' }],
      },
    },
    running: {
      entry: 'nextStep',
      on: { halt: { target: 'stopping', actions: 'noteHalt' } },
      invoke: {
        id: 'execute',
        src: 'execute',
        input: ({ context }) => ({ key: keyOf(context), ...context.assignment }),
        onDone: { target: 'settling', actions: noteExecution },
        onError: { target: 'settling', actions: { type: 'noteError', params: error } },
      },
    },
    stopping: {
      invoke: {
        id: 'stopExecutor',
        src: 'stopExecutor',
        input: ({ context }) => ({ key: keyOf(context), halt: present(context.halt), assignment: context.assignment }),
        onDone: { target: 'settling', actions: noteExecution },
      },
    },
    // The job has ended, and the task goes on. Only the gates can say whether the repair worked.
    settling: { on: { judged: { target: 'settled', actions: 'settle' } } },
    settled: { type: 'final' },
    stale: { type: 'final', entry: 'neverRan' },
  },
});
