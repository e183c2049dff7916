import { runName } from '../../machines/keys.js';
import { is, isUnderWay } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import { isByHand } from '../../machines/task/rules/agent.js';
import { newTask } from '../../machines/task/rules/new-task.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { shownAs, withBarriers } from '../../plan/waves.js';
import type { Parts } from '../engine.js';
import { hasBranch } from '../runtime/has-branch.js';
import { sendToTask, stateOfOwner } from '../runtime/machine-registry.js';
import type { State } from '../runtime/machine-set.js';
import { policyOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import { requireTask } from '../unknown-task.js';
import { refuse } from './refusals.js';
import type { Claim, Of } from './schema.js';

type Used = Parts<'machines' | 'config' | 'records' | 'scheduler' | 'idle' | 'store' | 'follower'>;

const stateOf = ({ machines }: Uses<'machines'>, task: string): State<TaskContext> =>
  machines.task.states.get(task) ?? { kind: 'task', path: 'pending', context: newTask(task), isDone: false };

const policyFor = ({ config, records }: Used, task: string) =>
  policyOf(requireTask(config.plan, task), config.plan, records.settings);

/** Why nobody can work on the task by hand just now. */
function notByHand(task: string, state: State<TaskContext>): Refusal {
  const { path, context } = state;
  if (context.commit !== null && is(state, 'blocked'))
    return refuse(`${task} is on the branch, and its record is damaged.`, 'Put it right: ashore reconcile');
  if (context.commit !== null || is(state, 'skipped'))
    return refuse(`${task} is ${path}, so there is nothing to work on.`, `See it: ashore why ${task}`);
  if (context.loan && context.resume !== 'executing')
    return refuse(`${task} has been submitted, and is ${path}.`, `See how it fares: ashore why ${task}`);
  if (is(state, 'pending') || context.policy === null)
    return refuse(
      `${task} is not a manual task, and is not blocked.`,
      `To do it yourself: ashore cancel ${task}, then: ashore claim ${task}`,
    );
  const why = is(state, 'planning')
    ? 'its steps at start have yet to end'
    : 'only a manual or a blocked task can be claimed';
  return refuse(
    `${task} is ${path}, and ${why}.`,
    `To take it over, with its work: ashore cancel ${task}, then: ashore claim ${task}`,
  );
}

export function requireClaimable(uses: Used, task: string): void {
  const state = stateOf(uses, task);
  const { context } = state;
  const isManual = isByHand({ ...context, policy: policyFor(uses, task) });
  const isOpen = is(state, 'blocked')
    ? context.commit === null
    : context.claim !== null || (isManual && is(state, 'claimable'));
  if (!isOpen) throw notByHand(task, state);
  if (isUnderWay(state)) return;
  const needs = withBarriers(uses.config.plan.tasks).find(({ id }) => id === task)?.needs ?? [];
  const unmet = needs.filter((id) => !is(stateOfOwner(uses.machines, id), 'finished')).map(shownAs);
  if (unmet.length > 0) throw refuse(`${task} needs ${listed(unmet)} first.`, 'See where that stands: ashore status');
  if (uses.scheduler.schedule.awaitsDelivery(task))
    throw refuse(`${task} needs work that has yet to come back from the base.`, 'See where that stands: ashore status');
}

/**
 * Gives a person the task's worktree. Preparing it takes jobs, so there is no worktree in the result if the engine goes
 * idle first, as it does when it is stopping. The claim itself then stands, and the next engine serves it.
 */
export async function claim(uses: Used, { task, by }: Of<'claim'>): Promise<{ ids: string[]; claim?: Claim }> {
  const { machines, idle } = uses;
  requireClaimable(uses, task);
  if (!hasBranch(uses)) {
    await Promise.race([machines.run.until(runName, (run) => !is(run, 'starting')), idle.untilQuiet()]);
    if (!hasBranch(uses)) return { ids: [] };
  }
  // A teammate may have delivered the task since the last look.
  await uses.follower.settle();
  requireClaimable(uses, task);

  const { step } = stateOf(uses, task).context;
  // If the machine takes no claim, it is still serving an earlier one.
  const ids = sendToTask(machines, task, { type: 'claim', by, policy: policyFor(uses, task) }) ? [task] : [];
  uses.scheduler.resume((owner) => owner === task);
  const isSetBack = (state: State<TaskContext>) => is(state, 'allocating') && is(state, 'backingOff');
  const hasEnded = (state: State<TaskContext>) =>
    is(state, 'claimed') || state.context.claim === null || (isSetBack(state) && state.context.step > step);
  await Promise.race([machines.task.until(task, hasEnded), idle.untilQuiet()]);

  const state = stateOf(uses, task);
  const { loan, reason, backoff } = state.context;
  if (is(state, 'claimed') && loan)
    return { ids, claim: { worktree: loan.worktree, packet: loan.packet, brief: loan.brief } };
  const trouble = reason ?? (isSetBack(state) ? { ...backoff, evidence: '' } : undefined);
  if (!trouble) return { ids };
  await uses.store.flushed();
  const message = [`${task} could not be given a worktree: ${trouble.message}`, trouble.evidence];
  throw new Refusal('environment', message.filter(Boolean).join('\n'), `Remove the cause, then: ashore claim ${task}`);
}

/** Answers once the worktree's content is in a commit. */
export async function submit(uses: Uses<'machines' | 'store'>, { task, by, note }: Of<'submit'>): Promise<string[]> {
  if (!uses.machines.task.send(task, { type: 'submit', by, note })) {
    const state = stateOf(uses, task);
    const { commit, loan } = state.context;
    if (commit !== null || is(state, 'skipped') || (loan && is(state, 'accepting'))) throw notByHand(task, state);
    const kept = loan ? ' What is in its worktree is kept.' : '';
    throw refuse(`${task} is ${state.path}, and is not claimed.${kept}`, `Claim it first: ashore claim ${task}`);
  }
  const state = await uses.machines.task.until(task, (each) => !is(each, 'committing'));
  const { loan, halt, backoff } = state.context;
  if (halt || (loan !== null && !(is(state, 'executing') && is(state, 'backingOff')))) return [task];
  await uses.store.flushed();
  const remedy = loan ? 'It is tried again by: ashore run' : `Start again: ashore claim ${task}`;
  throw new Refusal('environment', `The work on ${task} was not committed: ${backoff?.message}.`, remedy);
}
