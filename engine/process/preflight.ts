import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { requireStartable } from '../../actors/agents/installed.js';
import { remoteOfBase, requireAccess } from '../../actors/delivery/remote.js';
import { preflight } from '../../actors/git/preflight.js';
import { at } from '../../actors/repo-contexts.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { is, isUnderWay } from '../../machines/tags.js';
import type { Reason } from '../../machines/values.js';
import { agentsOf } from '../../plan/agents.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { describeRepo } from '../../plan/repositories.js';
import { listed, tasksWithoutAgent } from '../../plan/warnings.js';
import { isOnCluster, requireCluster, requirePortable } from '../cluster/membership.js';
import { droppedFunctions, missingFunctions } from '../locate/functions.js';
import { requireFreeName } from '../locate/name-conflicts.js';
import { hasBegun, mismatchOf } from '../locate/plan-compatibility.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import { partsOf, type RepoPart } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { linkedRunOf, requireNoNamesake } from '../locate/run-name-links.js';
import { storedPlan } from '../locate/stored-plan.js';
import { readStored } from '../observe/stored-run.js';
import type { View } from '../read/model.js';
import { requireChecks } from '../setup/require-checks.js';
import { withSampleTask } from '../source/listings.js';

export const refusalOf = ({ message, remedy, evidence }: Reason, kind: Refusal['kind'] = 'plan') =>
  new Refusal(kind, [`${message[0]?.toUpperCase()}${message.slice(1)}.`, evidence].filter(Boolean).join('\n'), remedy);

export function requireNamedAgents(written: Plan): void {
  if (written.source && written.agent === undefined)
    throw new Refusal('plan', 'No agent is named for the tasks of the source.', 'Set "agent" at the top of the plan.');
  const agentless = tasksWithoutAgent(written);
  if (agentless.length > 0) {
    throw new Refusal(
      'plan',
      `No agent is named for ${listed(agentless)}.`,
      'Set "agent" at the top of the plan, or on each task. For one call: ashore run --agent claude',
    );
  }
}

export async function requireAgents(written: Plan, location: RunLocation): Promise<void> {
  requireNamedAgents(written);
  const plan = withSampleTask(written);
  const startable = async () =>
    isOnCluster(location) ? requirePortable(plan, location) : requireStartable(plan, agentsOf(plan, plan.tasks));
  const results = await Promise.allSettled([requireChecks(plan, location), startable()]);
  const [first, second] = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
  // A newcomer often meets both, and should not have to run twice to hear of them.
  if (first instanceof Refusal && second instanceof Refusal)
    throw new Refusal(second.kind, `${first.message}\n${second.message}`, `${second.remedy}\n${first.remedy}`);
  if (first) throw first;
}

/** The plan, if it and the repository are fit to run. It creates nothing. */
export async function runnablePlan(location: RunLocation, isFresh = false, needsFunctions = true): Promise<Plan> {
  const plan = await location.plan().catch((error) => {
    // If the plan file is invalid, use the stored plan only while tasks are under way. If it is gone, until the run is done.
    const { view } = readStored(location);
    const hasTasksUnderWay = [...view.tasks.values()].some(isUnderWay);
    const isGone =
      location.origin.source !== null && !existsSync(resolve(location.repository.root, location.origin.source));
    const goesOn = hasTasksUnderWay || (isGone && hasBegun(view) && !is(view.run, 'done'));
    return (!isFresh && goesOn && storedPlan(location.folder)) || Promise.reject(error);
  });
  const missing =
    missingFunctions(location, plan) ?? (!isFresh && droppedFunctions(location, storedPlan(location.folder)));
  if (missing && needsFunctions) throw refusalOf(missing);
  await requireAgents(plan, location);
  await requireRepositories(location, plan, isFresh);
  if (isOnCluster(location)) await requireCluster(location);
  return plan;
}

/** Whether the run has not worked in this part's repository yet. */
export const isNewIn = ({ location, plan }: RepoPart) =>
  plan.repo === undefined ? !existsSync(location.folder) : linkedRunOf(location) === undefined;

export async function requireRepositories(location: RunLocation, plan: Plan, isFresh = false): Promise<void> {
  for (const part of await partsOf(location, plan)) {
    if (isFresh) requireNoNamesake(part.location);
    else {
      requireSameRepository(part, plan);
      await requireFreeName(part);
    }
    await at(readOnlyContext(part.location, part.plan), (ctx) => preflight(ctx, isNewIn(part)));
    if (deliversEachTask(plan) && part.plan.tasks.length > 0 && (isFresh || isNewIn(part)))
      await at(readOnlyContext(part.location, part.plan), async (ctx) => requireAccess(await remoteOfBase(ctx)));
  }
}

/** A repository's path may change when it is moved. But the path may not lead to a repository without the run's work. */
function requireSameRepository(part: RepoPart, { repos }: Plan): void {
  const [{ location }, { repo }] = [part, part.plan];
  if (repo === undefined || !isNewIn(part)) return;
  const before = storedPlan(location.folder)?.repos?.[repo]?.path;
  if (before === repos?.[repo]?.path || !readStored(location).view.run?.context.started.includes(repo)) return;
  throw new Refusal(
    'plan',
    `The run "${location.name}" was started with ${describeRepo(repo)} at ${before}, and ${location.repository.root} is another.`,
    'Put the path back. To archive that run and start anew: ashore run --fresh',
  );
}

export function requireCompatiblePlan(location: RunLocation, plan: Plan, view: View): void {
  const mismatch = mismatchOf(location, plan, storedPlan(location.folder), view);
  if (mismatch) throw refusalOf(mismatch);
}
