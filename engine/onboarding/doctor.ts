import { existsSync } from 'node:fs';
import { runCheck } from '../../actors/checks/run.js';
import { requireDeliverable } from '../../actors/delivery/preflight.js';
import {
  requireBranchName,
  requireGit,
  requireIdentity,
  requireLfs,
  requireSigning,
} from '../../actors/git/preflight.js';
import { quoted } from '../../actors/jobs/report.js';
import { installedPrograms, observeAgent } from '../../actors/onboarding/agents.js';
import { observeBilling, withoutSecrets } from '../../actors/onboarding/billing.js';
import { observeDisk } from '../../actors/onboarding/disk.js';
import { observeHooks } from '../../actors/onboarding/hooks.js';
import {
  failure,
  failureFrom,
  fine,
  type Observation,
  type Topic,
  warning,
} from '../../actors/onboarding/observation.js';
import { observeUncommitted } from '../../actors/onboarding/uncommitted.js';
import type { Site } from '../../actors/site.js';
import { type ListedCheck, planChecks } from '../../machines/check/selection.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import type { Setback } from '../../machines/effects.js';
import type { Failure, Work } from '../../machines/values.js';
import { type Agent, agentsOf, withFallbacks } from '../../plan/agents.js';
import { branchOf, type Plan } from '../../plan/plan.js';
import { planIn } from '../../plan/repositories.js';
import { listed, tasksWithoutAgent } from '../../plan/warnings.js';
import { isNewIn, requireContinuity } from '../access/fitness.js';
import { findPlace, type Place, planPath } from '../access/place.js';
import { readStored } from '../access/reader.js';
import { type Part, partsOf } from '../access/repositories.js';
import { requireRoom } from '../access/room.js';
import { onlookerSite } from '../access/site.js';
import type { RunOptions } from '../run.js';
import { nextStart } from './start.js';
import { type Throwaway, withThrowaway } from './throwaway.js';

export type { Observation };

export interface DoctorOptions extends Pick<RunOptions, 'repo' | 'plan' | 'signal'> {
  /** Hears each observation as it is made, since `setup` and the checks may take minutes. */
  onObservation?(observation: Observation): void;
}

export interface Diagnosis {
  /** Nothing was found that would stop a run. */
  ok: boolean;
  observations: Observation[];
}

/** Makes some observations, and tells whether none is a failure. An error is a failure under that topic. */
type Examine = (topic: Topic, look: () => Promise<Observation | Observation[]>) => Promise<boolean>;

/** Tries what a run would do, in a throwaway worktree. It starts no agent on a task, and makes no run and no ref. */
export async function diagnose({
  repo = '.',
  plan: given,
  signal,
  onObservation,
}: DoctorOptions = {}): Promise<Diagnosis> {
  const observations: Observation[] = [];
  const examine: Examine = async (topic, look) => {
    const made = [await look().catch((error) => failureFrom(topic, error))].flat();
    signal?.throwIfAborted();
    for (const each of made) {
      if (each.level !== 'ok' && each.evidence) each.evidence = withoutSecrets(each.evidence, process.env);
      observations.push(each);
      onObservation?.(each);
    }
    return made.every(({ level }) => level !== 'failure');
  };

  // With no plan, or a broken one, there are still git and the agents to look at.
  let place = await findPlace(repo, { tasks: [] });
  let plan = await place.plan();
  let agents = installedPrograms().flatMap((program) => withFallbacks(plan, program));
  const hasPlan = await examine('plan', async () => {
    if (given === undefined && !existsSync(planPath(repo, given, place.repository.root)))
      return failure('plan', 'There is no ashore.yaml.', 'Write one: ashore init');
    place = await findPlace(repo, given);
    plan = await place.plan();
    agents = [...agentsOf(plan, plan.tasks), ...(plan.tasks.length > 0 ? [] : withFallbacks(plan, plan.agent ?? ''))];
    return observePlan(place, plan);
  });

  let parts: Part[] = [{ place, plan: planIn(plan, undefined) }];
  await examine('plan', async () => {
    parts = await partsOf(place, plan);
    for (const part of hasPlan ? parts : []) await requireRoom(part);
    return [];
  });

  for (const part of parts) {
    const { repo: name } = part.plan;
    const here = name === undefined ? examine : examineIn(name, examine);
    const start = await examineGit(onlookerSite(part.place, part.plan), isNewIn(part), here);
    if (deliversEachTask(plan) && part.plan.tasks.length > 0) {
      await here('delivery', async () => {
        await requireDeliverable(onlookerSite(part.place, part.plan));
        return fine('delivery', 'gh is logged in, and the remote has the base.');
      });
    }
    await here('worktree', () =>
      withThrowaway(part.place, part.plan, signal, async (throwaway) => {
        if (start) await examineWorktree(throwaway, start, here);
        if (name === undefined) await examineAgents(throwaway, agents, start, here);
        return [];
      }),
    );
  }
  return { ok: observations.every(({ level }) => level !== 'failure'), observations };
}

/** Says of each observation which repository it is about. */
const examineIn =
  (repo: string, examine: Examine): Examine =>
  (topic, look) =>
    examine(topic, async () => {
      const made = [await look().catch((error) => failureFrom(topic, error))].flat();
      return made.map((each) => ({ ...each, message: `${repo}: ${each.message}` }));
    });

function observePlan(place: Place, plan: Plan): Observation {
  const agentless = tasksWithoutAgent(plan);
  if (agentless.length > 0)
    return failure('plan', `No agent is named for ${listed(agentless)}.`, 'Set "agent" at the top of the plan.');
  requireContinuity(place, plan, readStored(place).view);
  const count = plan.tasks.length;
  if (count === 0) return warning('plan', 'The plan has no tasks.', 'Write some, or: ashore draft "<goal>"');
  return fine('plan', `${plan.name} has ${count} task${count === 1 ? '' : 's'}.`);
}

/** Gives the commit that a task would start from, if there is one. */
async function examineGit(site: Site, isNew: boolean, examine: Examine): Promise<Work | undefined> {
  await examine('git', async () => fine('git', await requireGit(site)));
  const hasIdentity = await examine('identity', async () => {
    await requireIdentity(site);
    return fine('identity', (await site.git.text(['var', 'GIT_AUTHOR_IDENT'])).replace(/>.*/, '>'));
  });
  await examine('signing', async () => {
    if (!(await site.signsCommits())) return fine('signing', 'Commits are not signed.');
    if (!hasIdentity) return warning('signing', 'Signing was not tried.', 'Set an identity, then: ashore doctor');
    await requireSigning(site);
    return fine('signing', 'A trial commit was signed, as every landing will be.');
  });
  await examine('hooks', () => observeHooks(site));
  if (isNew) await examine('git', () => requireLfs(site).then(() => []));

  let start: Work | undefined;
  await examine('branch', async () => {
    start = await nextStart(site);
    if (isNew) await requireBranchName(site);
    return fine('branch', `Work lands on ${branchOf(site.plan)}, from ${start.commit.slice(0, 10)}.`);
  });
  return start;
}

const failureIn = (setback: Setback): Failure =>
  setback.kind === 'failed'
    ? setback.failure
    : { title: setback.kind === 'fault' ? setback.fault.message : 'it was interrupted', evidence: '' };

async function examineWorktree(throwaway: Throwaway, start: Work, examine: Examine): Promise<void> {
  const { plan } = throwaway.site;
  const isReady = await examine('setup', async () => {
    const outcome = await throwaway.prepare(start);
    const supplies = [...throwaway.warnings.values()].map((each) => warning('files', each, 'Correct the plan.'));
    if (outcome.kind === 'ready')
      return [...supplies, fine('setup', plan.setup.map(quoted).join(', ') || 'The plan has none.')];
    const { title, evidence } = failureIn(outcome);
    const remedy = 'Correct "setup". A worktree has only committed files, and those that "copy" or "link" names.';
    return [...supplies, (plan.baseMayFail ? warning : failure)('setup', title, remedy, evidence)];
  });

  const checks = planChecks(plan, 'candidate');
  for (const [index, check] of (isReady ? checks : []).entries())
    await examine('check', () => observeCheck(throwaway, start, check, index === 0));

  const { path } = throwaway.worktree;
  if (!existsSync(path)) return;
  await examine('files', () => observeUncommitted(throwaway.site, path, start.commit));
  await examine('disk', () => observeDisk(plan, path));
}

async function observeCheck(
  throwaway: Throwaway,
  work: Work,
  check: ListedCheck,
  isFirst: boolean,
): Promise<Observation> {
  const { site, workspace } = throwaway;
  for (let tries = 0; ; tries++) {
    const key = throwaway.nextKey();
    const result = await runCheck(site, { key, workspace, work, check, isFirst: isFirst && tries === 0 });
    if (result.kind !== 'ran') return warning('check', failureIn(result).title, 'Try again: ashore doctor');
    const failed = result.evidence.failure;
    if (!failed && tries === 0) return fine('check', `${quoted(check.run)} passes on the base.`);
    if (!failed) return warning('check', `${quoted(check.run)} passed only on a retry.`, 'Make it steady.');
    if (tries < check.retries) continue;
    const message = `On the base, ${failed.title}.`;
    if (site.plan.baseMayFail)
      return warning('check', message, '"baseMayFail" is set, so the first task must make it pass.', failed.evidence);
    const remedy =
      'Commit a fix, or add what it lacks to "setup" or "copy". If a task is to fix it, set "baseMayFail: true".';
    return failure('check', message, remedy, failed.evidence);
  }
}

async function examineAgents(throwaway: Throwaway, agents: Agent[], start: Work | undefined, examine: Examine) {
  const { site, worktree } = throwaway;
  const cwd = existsSync(worktree.path) ? worktree.path : site.git.repository.root;
  const env = throwaway.environment(start?.base ?? '');
  const bills = new Map<string, Observation>();
  for (const agent of new Map(agents.map((each) => [each.name, each])).values()) {
    await examine('agent', () => observeAgent(site, agent, { key: throwaway.nextKey(), cwd, env }));
    if ('command' in agent) continue;
    const bill = observeBilling(agent.program, agent.model, env);
    if (agent.wrap) bill.message += ` The "wrap" of ${agent.name} may change that.`;
    bills.set(bill.message, bill);
  }
  await examine('billing', async () => [...bills.values()]);
}
