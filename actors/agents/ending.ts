import { type Job, type JobEnd, jobFiles } from '../jobs/folder.js';
import {
  describeDenials,
  describeEnd,
  failureOf,
  isUnrunnableExit,
  setbackOf,
  shellErrorIn,
  whereOf,
} from '../jobs/report.js';
import { type AgentOrder, type AgentRun, resumable } from './order.js';
import { adapters } from './programs/index.js';
import { type Answer, usageIn } from './result.js';

/** How an agent's job has ended: whether it counts against the work, or is a limit, a login or a fault. */
export function endingOf(order: AgentOrder, job: Job, folder: string, end: JobEnd, answer: Answer): AgentRun['ending'] {
  const { name, agent } = order;
  const at = end.at + end.ms;
  const failed = (source: 'executor' | 'timeout' | 'stalled', what: string) =>
    ({ kind: 'failed', source, failure: failureOf(job, folder, end, `${name} ${what}`) }) as const;

  const { trouble, hasSucceeded = true } = end.transcript ?? {};
  const message = `${agent.name}${whereOf(end)}: ${trouble?.message.slice(0, 500)}`;
  if (end.how === 'stopped' || end.how === 'lost' || trouble?.kind === 'spent') return { kind: 'interrupted' };
  if (trouble?.kind === 'limit') return { kind: 'limited', message, resetAt: trouble.resetAt };
  if (trouble?.kind === 'fault') return { kind: 'fault', fault: { message, at } };
  const withDenials = [message, describeDenials(end.denials)].filter(Boolean).join('\n');
  if (trouble?.kind === 'login' && 'program' in agent)
    return { kind: 'loggedOut', message, remedy: adapters[agent.program].login };
  if (trouble?.kind === 'login' && trouble.remedy)
    return { kind: 'loggedOut', message: withDenials, remedy: trouble.remedy };
  if (trouble?.kind === 'forgotten' && resumable(order, end.host !== undefined)) return { kind: 'interrupted' };

  const setback = setbackOf(name, end);
  if (setback?.kind === 'fault') {
    const fault = { ...setback.fault, retryAfter: usageIn(answer).retryAfterMs };
    // Exit 75 is a plain command's only way to report a limit, so treat it as one if there is a fallback.
    if (end.exit !== 75 || !agent.fallback) return { kind: 'fault', fault };
    return {
      kind: 'limited',
      message: `${agent.name}: ${fault.message}`,
      resetAt: fault.retryAfter && at + fault.retryAfter,
    };
  }
  // The agent never started if the shell's "not found" or "not executable" error is the only output.
  const isUnrunnable = isUnrunnableExit(end.exit) && answer.data === undefined && answer.unreadable === undefined;
  // A program that one worker lacks may be on the next.
  if (trouble?.kind === 'unusable' && !(isUnrunnable && end.host))
    return { kind: 'loggedOut', message: withDenials, remedy: trouble.remedy, isUnusable: true };
  if (isUnrunnable && shellErrorIn(jobFiles(folder).log))
    return { kind: 'fault', fault: { message: `${name}${whereOf(end)} could not start: ${end.errors.trim()}`, at } };

  if (end.how === 'timeout') return failed('timeout', describeEnd(job, end));
  if (end.how === 'idle') return failed('stalled', describeEnd(job, end));
  if (trouble) return failed('executor', `failed: ${trouble.message.slice(0, 300)}`);
  if (end.exit !== 0) return failed('executor', describeEnd(job, end));
  return hasSucceeded ? { kind: 'finished' } : failed('executor', 'ended without reporting success');
}
