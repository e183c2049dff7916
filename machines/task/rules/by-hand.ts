import { manual } from '../../../plan/agents.js';
import type { OutputOf } from '../../effects.js';
import { executionOf } from '../../execution.js';
import { present } from '../../present.js';
import type { TaskContext, Update } from '../context.js';
import type { TaskEvent } from '../events.js';
import { nextAgent } from './agent.js';
import { afterAdmission, afterRetry } from './decisions.js';
import { afterExecuting, afterFault } from './progress.js';

// A person in the executor's place. A `claim` asks for a worktree, and a `loan` is a worktree that they were given.
// The loan outlasts `submit`, because people go on typing: the folder is read once more before it is put to any use.

const interrupted = executionOf({ kind: 'interrupted' });

export function afterClaim(given: TaskContext, { by, policy }: Extract<TaskEvent, { type: 'claim' }>): Update {
  const context = { ...given, ...afterAdmission(given, policy) };
  const isUncommitted = context.resume === 'committing';
  return {
    ...context,
    // A blocked task stays with whoever claims it, so that its next findings go to them.
    ...(context.reason && { ...afterRetry(context, { by }), asked: { agent: manual, by: `${by}, by claim` } }),
    claim: by,
    rechecking: false,
    resume: isUncommitted ? 'committing' : 'executing',
    // What an executor left is committed first, and then goes to the person, not to the gates.
    execution: isUncommitted ? interrupted : context.execution,
  };
}

function asExecutor(context: TaskContext, by: string): Update {
  const policy = present(context.policy);
  const chosen = nextAgent(context, policy);
  const agent = chosen?.agent === manual ? chosen : { agent: manual, by: `${by}, by claim` };
  return { agent, usedPin: policy.pin?.by === agent.by ? policy.pin.id : null };
}

export function afterLending(context: TaskContext, result: OutputOf<'lend'>): Update {
  if (result.kind === 'vanished') return { ...afterFault(context, result.fault), loan: null };
  return { loan: { ...result.paths, holds: present(context.start), stale: context.stale }, backoff: null };
}

export const beforeLending = (context: TaskContext) => asExecutor(context, present(context.claim));

/** The work goes on from what the worktree holds, whatever the gates have made of the last commit since. */
const fromLoan = ({ loan }: TaskContext) => ({ start: present(loan).holds, stale: present(loan).stale });

export function afterSubmit(given: TaskContext, { by, note = '' }: Extract<TaskEvent, { type: 'submit' }>): Update {
  const context = { ...given, ...fromLoan(given), ...asExecutor(given, by), claim: null };
  return {
    ...context,
    ...afterExecuting(context, { ...executionOf({ kind: 'finished' }), summary: note.slice(-600) }),
  };
}

export const afterTakingBack = (context: TaskContext) => afterExecuting(context, interrupted);

export function afterCollecting(context: TaskContext, result: OutputOf<'capture'>): Update {
  const { start, stale } = fromLoan(context);
  if (result.kind === 'vanished' || result.work.tree === start.tree) return { loan: null };
  return { loan: null, work: result.work, nested: result.nested, stale, isUnjudged: true };
}

/**
 * Where `generated` files are made anew. That resets a worktree, so a second one is used while the first is lent to a
 * person.
 */
export function scratchOf({ holds, loan }: TaskContext): string {
  const workspace = present(holds.workspace);
  return loan ? workspace.replace(/\d+$/, '0$&') : workspace;
}
