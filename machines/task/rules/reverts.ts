import type { Stopped } from '../../effects.js';
import { present } from '../../present.js';
import { short } from '../../short.js';
import type { Reason } from '../../values.js';
import type { TaskContext, Update } from '../context.js';
import type { TaskEvent } from '../events.js';

// How a revert changes a task's context.

export const afterRevertAsked = ({ by, why, work, policy, after }: Extract<TaskEvent, { type: 'revert' }>): Update => ({
  policy,
  commit: work.base,
  halt: null,
  revert: { by, why, work, after, commit: null, failure: null },
});

function failureOf(outcome: Stopped) {
  if (outcome?.kind === 'fault') return { message: outcome.fault.message, findings: [] };
  if (outcome?.kind === 'gaveOut') return { message: outcome.message, findings: [] };
  const findings = outcome && 'findings' in outcome ? outcome.findings : [];
  return { message: findings[0]?.title ?? 'it was stopped', findings };
}

export function afterRevertLanding(context: TaskContext, outcome: Stopped): Update {
  if (outcome?.kind !== 'landed' && context.halt) return { halt: null, revert: null };
  const ending = outcome?.kind === 'landed' ? { commit: outcome.commit } : { failure: failureOf(outcome) };
  return { halt: null, revert: { ...present(context.revert), ...ending } };
}

export const reasonFromRevert = (name: string, commit: string, words = ''): Reason => ({
  kind: 'reverted',
  message: `reverted in ${short(commit)}${words}`,
  remedy: `Go on without it: ashore skip ${name}    Or have it done anew: ashore retry ${name} --note "<what to change>"`,
});

/** The work is kept as the start of the next attempt. Approvals are dropped, since they were for the reverted landing. */
export function afterReverting({ name, revert, notes }: TaskContext): Update {
  const { by, why, work, commit } = present(revert);
  const because = why && `: ${why}`;
  return {
    commit: null,
    delivered: undefined,
    checkedBy: null,
    approved: null,
    rulings: undefined,
    plea: undefined,
    reverted: { landed: work.base, commit: present(commit) },
    revert: null,
    resume: 'executing',
    isUnjudged: true,
    notes: [...notes, { kind: 'note', text: `The work in the files had landed, and was reverted${because || '.'}` }],
    reason: reasonFromRevert(name, present(commit), ` by ${by}${because}`),
  };
}
