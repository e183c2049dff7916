import type { Halt } from '../../values.js';
import type { Policy, TaskContext, Update } from '../context.js';
import type { Traces } from '../events.js';
import { reasonFromHalt } from './judgement.js';
import { newTask, startedOver } from './new-task.js';
import { reasonFromRevert } from './reverts.js';

// How a task's context is corrected when the plan, git or the journal no longer agrees with it.

/** The old id of a renamed task starts over, past the keys that it used. */
export const vacated = (context: TaskContext) => startedOver(context, context.step + 1);

/** The task starts over in another repository. Its old work stays under its refs. */
export function afterMove(context: TaskContext, policy: Policy): TaskContext {
  const { name, step, attempts, grantedAt, notes, reason, halt } = context;
  // After damage the policy may date from before the move, while the work that recovery found is from after it.
  const start = reason?.kind === 'damaged' ? context : newTask(name);
  return { ...start, step: step + 1, attempts, grantedAt, notes, reason, halt, policy };
}

export const offTheBranch = 'its change is no longer on the branch';

/** `reconcile` found the task's change in this commit, or with null, nowhere on the branch. */
export function afterReconcile({ name, work }: TaskContext, commit: string | null): Update {
  if (commit) return { commit, reason: null };
  const reason = { kind: 'reverted', message: offTheBranch, remedy: `ashore retry ${name}` } as const;
  return {
    commit,
    delivered: undefined,
    checkedBy: null,
    isUnjudged: true,
    resume: work ? 'accepting' : 'executing',
    reason,
  };
}

/** The context of a task whose latest record is lost: its last readable one, corrected by what can still be seen. */
export function damagedTask(name: string, last: TaskContext | undefined, traces: Traces, halt: Halt): TaskContext {
  const fresh = newTask(name);
  const { policy, attempts, notes, waived, assumptions, renewedAt, round, steps } = last ?? fresh;
  return {
    ...fresh,
    policy,
    notes,
    waived,
    assumptions,
    renewedAt,
    round,
    // A lost record may have shown a step on another commit.
    steps: steps?.map((result) => ({ ...result, isRepeat: true })),
    halt,
    attempts: Math.max(attempts, Number(traces.isComplete)),
    // Far past any step that the lost records can have reached without leaving a trace, so no key is used twice.
    step: Math.max(traces.step, last?.step ?? 0) + 100,
    work: traces.work,
    isUnjudged: true,
    resume: traces.isComplete && !traces.reverted ? 'accepting' : 'executing',
    commit: traces.landed,
    // If the reason were `damaged`, `reconcile` would retry the task, and work that a person reverted would land again.
    reason: traces.reverted ? reasonFromRevert(name, traces.reverted) : reasonFromHalt(fresh, halt),
  };
}
