import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { requireInstalled } from '../../actors/agents/installed.js';
import { preflight } from '../../actors/git/preflight.js';
import { at } from '../../actors/repo-contexts.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import type { Reason } from '../../machines/values.js';
import { agentsOf } from '../../plan/agents.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { describeRepo } from '../../plan/repositories.js';
import { listed, tasksWithoutAgent } from '../../plan/warnings.js';
import { isOnCluster, requireCluster, requirePortable } from '../cluster/membership.js';
import { droppedFunctions, missingFunctions } from '../locate/functions.js';
import { requireRoom } from '../locate/name-conflicts.js';
import { hasBegun, mismatchOf } from '../locate/plan-compatibility.js';
import { onlookerSite } from '../locate/repo-contexts.js';
import { type Part, partsOf } from '../locate/repositories.js';
import { type Place, storedPlan } from '../locate/run-location.js';
import { guestOf, requireNoRival } from '../locate/run-name-links.js';
import { readStored } from '../observe/stored-run.js';
import type { View } from '../read/model.js';

export const refusalOf = ({ message, remedy, evidence }: Reason, kind: Refusal['kind'] = 'plan') =>
  new Refusal(kind, [`${message[0]?.toUpperCase()}${message.slice(1)}.`, evidence].filter(Boolean).join('\n'), remedy);

export function requireAgents(plan: Plan, place: Place): void {
  const agentless = tasksWithoutAgent(plan);
  if (agentless.length > 0) {
    throw new Refusal(
      'plan',
      `No agent is named for ${listed(agentless)}.`,
      'Set "agent" at the top of the plan, or on each task. For one call: ashore run --agent claude',
    );
  }
  if (isOnCluster(place)) requirePortable(plan, place);
  else requireInstalled(agentsOf(plan, plan.tasks));
}

/** The plan, if it and the repository are fit to run. It creates nothing. */
export async function runnablePlan(place: Place, isFresh = false, needsFunctions = true): Promise<Plan> {
  const plan = await place.plan().catch((error) => {
    // A run that is not done has a last good version. One that is over does not stand in for next week's broken plan.
    const { view } = readStored(place);
    const isUnderWay = [...view.tasks.values()].some(({ path }) => path.includes('.'));
    const isGone = place.origin.source !== null && !existsSync(resolve(place.repository.root, place.origin.source));
    const goesOn = isUnderWay || (isGone && hasBegun(view) && view.run?.path !== 'done');
    return (!isFresh && goesOn && storedPlan(place.folder)) || Promise.reject(error);
  });
  const missing = missingFunctions(place, plan) ?? (!isFresh && droppedFunctions(place, storedPlan(place.folder)));
  if (missing && needsFunctions) throw refusalOf(missing);
  requireAgents(plan, place);
  await requireRepositories(place, plan, isFresh);
  if (isOnCluster(place)) await requireCluster(place);
  return plan;
}

/** Whether the run has yet to set foot in this part's repository. */
export const isNewIn = ({ place, plan }: Part) =>
  plan.repo === undefined ? !existsSync(place.folder) : guestOf(place) === undefined;

export async function requireRepositories(place: Place, plan: Plan, isFresh = false): Promise<void> {
  for (const part of await partsOf(place, plan)) {
    if (isFresh) requireNoRival(part.place);
    else {
      requireSameRepository(part, plan);
      await requireRoom(part);
    }
    await at(onlookerSite(part.place, part.plan), (site) => preflight(site, isNewIn(part)));
    if (deliversEachTask(plan) && part.plan.tasks.length > 0 && (isFresh || isNewIn(part)))
      await at(
        onlookerSite(part.place, part.plan),
        (await import('../../actors/delivery/preflight.js')).requireDeliverable,
      );
  }
}

/** A repository may move, and the plan follow it. But the run's work is in that one, and in no other. */
function requireSameRepository(part: Part, { repos }: Plan): void {
  const {
    place,
    plan: { repo },
  } = part;
  if (repo === undefined || !isNewIn(part)) return;
  const before = storedPlan(place.folder)?.repos?.[repo]?.path;
  if (before === repos?.[repo]?.path || !readStored(place).view.run?.context.started.includes(repo)) return;
  throw new Refusal(
    'plan',
    `The run "${place.name}" was started with ${describeRepo(repo)} at ${before}, and ${place.repository.root} is another.`,
    'Put the path back. To archive that run and start anew: ashore run --fresh',
  );
}

export function requireContinuity(place: Place, plan: Plan, view: View): void {
  const mismatch = mismatchOf(place, plan, storedPlan(place.folder), view);
  if (mismatch) throw refusalOf(mismatch);
}
