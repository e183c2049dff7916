import { existsSync } from 'node:fs';
import { remoteOfBase, requireAccess } from '../../actors/delivery/remote.js';
import type { Rights } from '../../actors/forge/forge.js';
import { type Failure, Outage } from '../../actors/forge/outage.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { agentsOf, isDriven } from '../../plan/agents.js';
import { hasCap } from '../../plan/budget.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { settingsIn } from '../read/model.js';
import type { RunConfig } from '../runtime/run-config.js';
import { budgetOf } from '../runtime/settings.js';
import { withSampleTask } from '../source/listings.js';

/** What one repository's part of the plan needs of its forge, if anything. */
export function rightsOf(plan: Plan, watches: boolean): Rights | undefined {
  const source = plan.repo === undefined ? plan.source : undefined;
  const pushes = deliversEachTask(plan) && (plan.tasks.length > 0 || source !== undefined || watches);
  const label = source?.label;
  // Somebody who works from a fork may not be told who can write, and can still open pull requests.
  const knowsWriters = label !== undefined || (watches && plan.forge?.fork === undefined);
  return pushes || label !== undefined ? { pushes, knowsWriters, label } : undefined;
}

/** A run that ends by itself must not pass for done while its source may have more. */
export const refusalOfSource = (failure: Failure | undefined) =>
  failure && new Refusal('environment', `The source could not be read. ${failure.message}`, failure.remedy);

function requireBudget(location: RunLocation, plan: Plan, config: RunConfig): void {
  const sample = withSampleTask({ ...plan, tasks: [] });
  if (!agentsOf(sample, sample.tasks).some(isDriven)) return;
  const settings = settingsIn(readStored(location).view)();
  if (hasCap(budgetOf(plan, settings, config.flags.budget))) return;
  throw new Refusal(
    'plan',
    'With --watch and a source there is no end to the work, and the plan has no budget.',
    'Give it one, such as "budget: { usd: 20, per: day }".',
  );
}

/** Refuses a run with a source, or one that stays up, if it could spend without limit or lacks a right on its forge. */
export async function requireUnattended(location: RunLocation, plan: Plan, config: RunConfig): Promise<void> {
  if (!plan.source && !config.watches) return;
  if (plan.source && config.watches) requireBudget(location, plan, config);
  const rights = rightsOf(plan, config.watches);
  if (!rights) return;
  try {
    await requireAccess(await remoteOfBase(readOnlyContext(location, plan)), rights);
  } catch (error) {
    // A run that has begun has other work, and a service must come up again while the forge is away.
    if (!(error instanceof Outage && existsSync(location.folder))) throw error;
  }
}
