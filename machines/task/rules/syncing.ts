import { present } from '../../present.js';
import { short } from '../../short.js';
import type { Verdict } from '../../verdict.js';
import type { TaskContext, Update } from '../context.js';
import type { TaskEvent } from '../events.js';
import { startedOver } from './new-task.js';

// How a sync differs from other tasks. `../sync.ts` says what a sync is.

export const afterSyncAsked = (
  context: TaskContext,
  { sync, policy, step }: Extract<TaskEvent, { type: 'sync' }>,
): Update => ({
  ...startedOver(context, step),
  ...{ renewedAt: step, policy, sync, work: sync.change, isUnjudged: true, resume: 'accepting' },
});

/** No executor has touched it, so all that it brings is the base's, and only the checks judge it. */
export const isPlainSync = ({ sync, execution }: TaskContext) => sync !== undefined && execution === null;

/** Nobody is paid, or asked, to repair what is wrong in the base alone. */
export const mustProbeBase = ({ sync, resume }: TaskContext) => sync?.mustProbe === true && resume === 'executing';

export const isUnrepairable = ({ sync }: TaskContext) => sync?.mayRepair === false;

export function afterProbing(context: TaskContext, verdict: Verdict): Update {
  const sync = present(context.sync);
  const [finding] = verdict.kind === 'failed' ? verdict.findings : [];
  if (!finding) return { sync: { ...sync, mustProbe: false } };
  const message = `${sync.line} is broken, and was not taken: ${finding.title} on its own commit ${short(sync.base.commit)}`;
  return { sync: { ...sync, refusal: { isBroken: true, message, evidence: finding.evidence } } };
}

export function afterGivingUp(context: TaskContext): Update {
  const { title: message, evidence } = present(context.findings[0]);
  return { sync: { ...present(context.sync), refusal: { isBroken: false, message, evidence } } };
}
