import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { is, isUnderWay } from '../../machines/tags.js';
import type { Reason } from '../../machines/values.js';
import { branchOf, type Plan } from '../../plan/plan.js';
import { branchIn, describeRepo } from '../../plan/repositories.js';
import { listed } from '../../plan/warnings.js';
import type { View } from '../read/model.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { jobDigest } from '../runtime/policy.js';
import { droppedFunctions } from './functions.js';
import { type RunLocation, storedOrigin } from './run-location.js';
import { storedPlan } from './stored-plan.js';

const fresh = 'To archive that run and start anew: ashore run --fresh';

const because = (message: string, remedy = fresh): Reason => ({ kind: 'inputs-changed', message, remedy });

/** A run that was refused at its start has not begun: it has nothing that another plan could contradict. */
export const hasBegun = ({ tasks, run }: View) =>
  tasks.size > 0 || (run !== undefined && (!is(run, 'refused') || run.context.started.length > 0));

/** Why this plan cannot go on with the run that is stored under its name, if it cannot. */
export function mismatchOf(
  location: RunLocation,
  plan: Plan,
  before: Plan | undefined,
  view: View,
): Reason | undefined {
  if (!hasBegun(view)) return undefined;

  // A run that `do` began with no plan file belongs to the first file that has its name.
  const { source, detected } = storedOrigin(location.folder) ?? {};
  if (source !== undefined && !detected && source !== location.origin.source) {
    return because(
      `the run "${plan.name}" belongs to another plan (${source ?? 'one given as an object'})`,
      `Give this plan its own "name". ${fresh}`,
    );
  }
  return droppedFunctions(location, before) ?? contradictionOf(plan, before, view);
}

/** What the run has done, or is doing, that this version of its plan contradicts. */
export function contradictionOf(plan: Plan, before: Plan | undefined, view: View): Reason | undefined {
  const { tasks, run } = view;
  const theRun = `the run "${plan.name}"`;
  const putBack = `Put them back. ${fresh}`;
  const landed = plan.tasks.filter(({ id }) => is(tasks.get(id), 'landed') && !tasks.get(id)?.context.delivered);
  const changed = landed.filter(
    (task) => (tasks.get(task.id)?.context.policy?.job ?? jobDigest(task)) !== jobDigest(task),
  );
  if (changed.length > 0) {
    return because(
      `${theRun} has landed ${listed(changed.map(({ id }) => id))} with another prompt or command`,
      `Put it back. Then deliver it, after which another prompt is new work: ashore finish --landed. Or have it done anew: ashore revert ${changed[0]?.id}, ashore run, edit the task, ashore retry ${changed[0]?.id}. ${fresh}`,
    );
  }
  const jobs = new Map(is(run, 'done') ? before?.tasks.map((task) => [task.id, jobDigest(task)]) : []);
  const renewed = plan.tasks.filter(
    (task) => is(tasks.get(task.id), 'skipped') && (jobs.get(task.id) ?? jobDigest(task)) !== jobDigest(task),
  );
  if (renewed.length > 0) {
    return because(
      `${theRun} has ended, and skipped ${listed(renewed.map(({ id }) => id))} with another prompt or command`,
    );
  }
  if (before && (branchOf(before) !== branchOf(plan) || before.base !== plan.base)) {
    return because(`${theRun} was started with another "base" or "branch"`, putBack);
  }
  for (const repo of run?.context.started ?? []) {
    if (repo === null || !before?.repos?.[repo]) continue;
    const [was, is] = [before, plan].map((each) =>
      [each.repos?.[repo]?.base ?? each.base, branchIn(each, repo)].join(),
    );
    if (!plan.repos?.[repo])
      return because(
        `${theRun} has a branch in ${describeRepo(repo)}, which the plan no longer has`,
        `Put it back. ${fresh}`,
      );
    if (was !== is)
      return because(`${theRun} was started with another "base" or "branch" in ${describeRepo(repo)}`, putBack);
  }
  for (const { id, repo } of plan.tasks) {
    const seen = tasks.get(id);
    if (!seen?.context.policy || seen.context.policy.repo === repo) continue;
    const where = describeRepo(seen.context.policy.repo);
    if (seen.context.commit)
      return because(
        `${id} has landed in ${where}, and cannot move`,
        `Put its "repo" back, and add a task with another id. ${fresh}`,
      );
    if (isUnderWay(seen))
      return because(
        `${id} is under way in ${where}, and cannot move`,
        `Stop it first: ashore cancel ${id}. Then: ashore retry ${id}`,
      );
  }
  const ids = new Set(withOwnTasks(plan, view).tasks.map(({ id }) => id));
  const dropped = [...tasks.values()].filter((task) => !ids.has(task.name) && isUnderWay(task));
  const [first] = dropped;
  if (!first) return undefined;
  const remedy = is(first, 'reverting')
    ? `Put it back to let its revert land. Or call the revert off: ashore cancel ${first.name}`
    : `Give it up first: ashore skip ${first.name}`;
  return because(
    `the plan no longer has ${listed(dropped.map(({ name }) => name))}, which is under way`,
    `${remedy}. ${fresh}`,
  );
}

/** The plan to show or steer the run by: the one asked for if it is compatible with the run, else the stored one. */
export async function usablePlan(
  location: RunLocation,
  view: View,
  isLive: boolean,
): Promise<{ plan: Plan; mismatch?: Reason; isNew: boolean }> {
  const stored = storedPlan(location.folder);
  if (stored && (location.isUnchanged || isLive)) return { plan: stored, isNew: false };
  const asked = await location.plan().catch((error) => (stored ? undefined : Promise.reject(error)));
  const mismatch = asked && mismatchOf(location, asked, stored, view);
  if (stored && (!asked || mismatch)) return { plan: stored, mismatch, isNew: false };
  return { plan: asked ?? (await location.plan()), mismatch, isNew: !mismatch };
}

/** The error in a plan file that was edited and is now invalid. A file that is gone has no error. */
export async function faultOfPlanFile({ origin, repository, plan }: RunLocation): Promise<unknown> {
  if (origin.source === null || origin.text !== null || !existsSync(resolve(repository.root, origin.source)))
    return undefined;
  return plan().then(
    () => undefined,
    (error: unknown) => error,
  );
}
