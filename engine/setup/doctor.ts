import { existsSync } from 'node:fs';
import { remoteOfBase, requireAccess } from '../../actors/delivery/remote.js';
import { installedPrograms } from '../../actors/setup/agents.js';
import { failure, failureFrom, fine, type Observation, type Topic, warning } from '../../actors/setup/observation.js';
import { sourceWorld } from '../../actors/sources/world.js';
import { standingOf } from '../../machines/tags.js';
import { agentsOf, withFallbacks } from '../../plan/agents.js';
import type { Plan, Task } from '../../plan/plan.js';
import { planIn } from '../../plan/repositories.js';
import { listed, tasksWithoutAgent } from '../../plan/warnings.js';
import { locateRun, planPath } from '../locate/locate-run.js';
import { requireFreeName } from '../locate/name-conflicts.js';
import { readOnlyContext, readOnlyContexts } from '../locate/repo-contexts.js';
import { partsOf, type RepoPart } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { isNewIn, requireCompatiblePlan } from '../process/preflight.js';
import { rightsOf } from '../process/unattended.js';
import type { RunOptions } from '../run-options.js';
import { withSampleTask } from '../source/listings.js';
import { type Examine, examineGit } from './doctor-git.js';
import { type DoctorPart, PartTimer } from './doctor-parts.js';
import { examineAgents, examineWorktree } from './doctor-worktree.js';
import { requireChecks } from './require-checks.js';
import { withScratchWorktree } from './scratch-worktree.js';

export type { DoctorPart, Observation };

export interface DoctorOptions extends Pick<RunOptions, 'repo' | 'plan' | 'signal'> {
  /** Called as each observation is made, since `setup` and the checks may take minutes. */
  onObservation?(observation: Observation): void;
  /** Called as each part begins. */
  onPart?(part: Omit<DoctorPart, 'ms'>): void;
}

export interface Diagnosis {
  /** Nothing was found that would stop a run. */
  ok: boolean;
  observations: Observation[];
  /** Where the time went, in order. */
  parts: DoctorPart[];
}

/** Tries what a run would do, in a scratch worktree. It starts no agent on a task, and creates no run or ref. */
export async function diagnose({
  repo = '.',
  plan: given,
  signal,
  onObservation,
  onPart,
}: DoctorOptions = {}): Promise<Diagnosis> {
  const observations: Observation[] = [];
  const timer = new PartTimer(onPart);
  async function examine(topic: Topic, look: Parameters<Examine>[1], doing?: string, repoName?: string) {
    timer.begin(topic, doing, repoName);
    const made = [await look().catch((error) => failureFrom(topic, error))].flat();
    signal?.throwIfAborted();
    for (const each of made) {
      if (repoName !== undefined) each.message = `${repoName}: ${each.message}`;
      observations.push(each);
      onObservation?.(each);
    }
    return made.every(({ level }) => level !== 'failure');
  }

  timer.begin('plan');
  // Start from an empty plan, so that git and the agents are examined even if the real one is missing or broken.
  let location = await locateRun(repo, { tasks: [] });
  let plan = await location.plan();
  let agents = installedPrograms().flatMap((program) => withFallbacks(plan, program));
  const hasPlan = await examine('plan', async () => {
    if (given === undefined && !existsSync(planPath(repo, given, location.repository.root)))
      return failure('plan', 'There is no ashore.yaml.', 'Write one: ashore init');
    location = await locateRun(repo, given);
    location = location.held?.location ?? location;
    plan = await location.plan();
    agents = [...agentsOf(plan, plan.tasks), ...(plan.tasks.length > 0 ? [] : withFallbacks(plan, plan.agent ?? ''))];
    return observePlan(location, plan);
  });

  let parts: RepoPart[] = [{ location, plan: planIn(plan, undefined) }];
  await examine('plan', async () => {
    parts = await partsOf(location, plan);
    for (const part of hasPlan ? parts : []) await requireFreeName(part);
    if (hasPlan) await requireChecks(withSampleTask(plan), location);
    return [];
  });

  const stored = hasPlan ? readStored(location).view.tasks : undefined;
  const isAhead = ({ id }: Task) => standingOf(stored?.get(id)) !== 'finished';
  for (const part of parts) {
    const { repo: name } = part.plan;
    const here: Examine = (topic, look, doing) => examine(topic, look, doing, name);
    const start = await examineGit(readOnlyContext(part.location, part.plan), isNewIn(part), here);
    const rights = rightsOf(part.plan, false);
    if (rights) {
      await here('delivery', async () => {
        const remote = await remoteOfBase(readOnlyContext(part.location, part.plan));
        await requireAccess(remote, rights);
        return fine('delivery', `The login for ${remote.forge.name} has its rights, and the remote has the base.`);
      });
    }
    if (name === undefined && plan.source)
      await here('source', async () => {
        const world = sourceWorld(await readOnlyContexts(location, plan));
        const { entries, failure: fault, warning: doubt } = await world.readSource({ known: [], stamps: new Map() });
        if (fault) return failure('source', fault.message, fault.remedy);
        return doubt
          ? warning('source', doubt, 'Correct its command.')
          : fine('source', `It asks for ${listed(entries.map(({ id }) => id)) || 'nothing'}.`);
      });
    await here('worktree', () =>
      withScratchWorktree(part.location, part.plan, signal, async (scratch) => {
        if (start) await examineWorktree(scratch, start, part.plan.tasks.filter(isAhead), here);
        if (name === undefined) await examineAgents(scratch, agents, start, here);
        timer.begin('worktree', 'removing the worktree', name);
        return [];
      }),
    );
  }
  return { ok: observations.every(({ level }) => level !== 'failure'), observations, parts: timer.parts() };
}

function observePlan(location: RunLocation, plan: Plan): Observation {
  const agentless = tasksWithoutAgent(plan);
  if (agentless.length > 0)
    return failure('plan', `No agent is named for ${listed(agentless)}.`, 'Set "agent" at the top of the plan.');
  requireCompatiblePlan(location, plan, readStored(location).view);
  const count = plan.tasks.length;
  if (count === 0 && !plan.source)
    return warning('plan', 'The plan has no tasks.', 'Write some, or: ashore draft "<goal>"');
  return fine('plan', `${plan.name} has ${count} task${count === 1 ? '' : 's'}.`);
}
