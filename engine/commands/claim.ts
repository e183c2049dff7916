import { runName } from '../../machines/keys.js';
import { unstarted } from '../../machines/run/context.js';
import { standingOf } from '../../machines/run/schedule.js';
import { isByHand } from '../../machines/task/agent.js';
import type { TaskContext } from '../../machines/task/context.js';
import { newTask } from '../../machines/task/progress.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { shownAs, withBarriers } from '../../plan/waves.js';
import type { Engine } from '../engine.js';
import { runPolicyOf } from '../recovery/changed-repos.js';
import type { State } from '../runtime/machine-set.js';
import { policyOf } from '../runtime/policy.js';
import { requireTask } from '../unknown-task.js';
import type { Claim, Of } from './schema.js';

const refuse = (message: string, remedy: string) => new Refusal('usage', message, remedy);
const claimed = 'executing.waiting.claimed';

const stateOf = ({ machines }: Engine, task: string) =>
  machines.task.states.get(task) ?? { path: 'pending', context: newTask(task) };

/** Why nobody can work on the task by hand just now. */
function notByHand(task: string, path: string, context: TaskContext): Refusal {
  if (context.commit !== null && path === 'blocked')
    return refuse(`${task} is on the branch, and its record is damaged.`, 'Put it right: ashore reconcile');
  if (context.commit !== null || path === 'skipped')
    return refuse(`${task} is ${path}, so there is nothing to work on.`, `See it: ashore why ${task}`);
  if (context.loan && context.resume !== 'executing')
    return refuse(`${task} has been submitted, and is ${path}.`, `See how it fares: ashore why ${task}`);
  if (path === 'pending' || context.policy === null)
    return refuse(
      `${task} is not a manual task, and is not blocked.`,
      `To do it yourself: ashore cancel ${task}, then: ashore claim ${task}`,
    );
  return refuse(
    `${task} is ${path}, and only a manual or a blocked task can be claimed.`,
    `To take it over, with its work: ashore cancel ${task}, then: ashore claim ${task}`,
  );
}

export function requireClaimable(engine: Engine, task: string): void {
  const { plan, machines, records } = engine;
  const { path, context } = stateOf(engine, task);
  const policy = policyOf(requireTask(plan, task), plan, records.settings);
  const isOpen =
    path === 'blocked'
      ? context.commit === null
      : context.claim !== null ||
        (isByHand({ ...context, policy }) && /^pending$|^executing\.waiting\.(manual|fault)$/.test(path));
  if (!isOpen) throw notByHand(task, path, context);
  if (standingOf(path) === 'started') return;
  const pathOf = (id: string) => (machines.task.states.get(id) ?? machines.wave.states.get(id))?.path ?? 'pending';
  const needs = withBarriers(plan.tasks).find(({ id }) => id === task)?.needs ?? [];
  const unmet = needs.filter((id) => standingOf(pathOf(id)) !== 'finished').map(shownAs);
  if (unmet.length > 0) throw refuse(`${task} needs ${listed(unmet)} first.`, 'See where that stands: ashore status');
  if (engine.scheduler.schedule.awaitsDelivery(task))
    throw refuse(`${task} needs work whose pull request is not known to be merged.`, 'Once it is merged: ashore run');
}

export function hasBranch({ machines, plan }: Engine): boolean {
  const run = machines.run.states.get(runName);
  if (!run || run.path.startsWith('starting')) return false;
  return unstarted({ ...run.context, policy: runPolicyOf(plan) }).length === 0;
}

/**
 * Gives a person the task's worktree. That takes jobs, so it waits outside the engine's activity, and gives nothing
 * if the engine comes to rest first, as one that is stopping does. The claim itself then stands, for the next engine.
 */
export async function claim(engine: Engine, { task, by }: Of<'claim'>): Promise<{ ids: string[]; claim?: Claim }> {
  const { machines, activity, records } = engine;
  requireClaimable(engine, task);
  if (!hasBranch(engine)) {
    await Promise.race([machines.run.until(runName, ({ path }) => !path.startsWith('starting')), activity.rest()]);
    if (!hasBranch(engine)) return { ids: [] };
    requireClaimable(engine, task);
  }

  const { step } = stateOf(engine, task).context;
  const policy = policyOf(requireTask(engine.plan, task), engine.plan, records.settings);
  // If it takes no claim, an earlier one is still being served.
  const isTaken = machines.task.send(task, { type: 'claim', by, policy }, { name: task });
  engine.wake((owner) => owner === task);
  const hasEnded = ({ path, context }: State<TaskContext>) =>
    path === claimed || context.claim === null || (path === 'allocating.waiting' && context.step > step);
  await Promise.race([machines.task.until(task, hasEnded), activity.rest()]);

  const { path, context } = stateOf(engine, task);
  const { loan, reason, backoff } = context;
  const ids = isTaken ? [task] : [];
  if (path === claimed && loan)
    return { ids, claim: { worktree: loan.worktree, packet: loan.packet, brief: loan.brief } };
  const trouble = reason ?? (path === 'allocating.waiting' ? { ...backoff, evidence: '' } : undefined);
  if (!trouble) return { ids };
  await engine.store.flushed();
  const message = [`${task} could not be given a worktree: ${trouble.message}`, trouble.evidence];
  throw new Refusal('environment', message.filter(Boolean).join('\n'), `Remove the cause, then: ashore claim ${task}`);
}

/** It answers once the worktree's content is in a commit. */
export async function submit(engine: Engine, { task, by, note }: Of<'submit'>): Promise<string[]> {
  const family = engine.machines.task;
  if (!family.send(task, { type: 'submit', by, note })) {
    const { path, context } = stateOf(engine, task);
    if (context.commit !== null || path === 'skipped' || (context.loan && path.startsWith('accepting')))
      throw notByHand(task, path, context);
    const kept = context.loan ? ' What is in its worktree is kept.' : '';
    throw refuse(`${task} is ${path}, and is not claimed.${kept}`, `Claim it first: ashore claim ${task}`);
  }
  const { path, context } = await family.until(task, (state) => state.path !== 'executing.committing');
  if (!/^executing\.waiting\.(fault|commit)$/.test(path) && context.loan !== null) return [task];
  if (context.halt) return [task];
  await engine.store.flushed();
  const remedy = context.loan ? 'It is tried again by: ashore run' : `Start again: ashore claim ${task}`;
  throw new Refusal('environment', `The work on ${task} was not committed: ${context.backoff?.message}.`, remedy);
}
