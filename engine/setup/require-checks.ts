import { hasHiddenChecks, requireHiddenFolders } from '../../actors/checks/hidden.js';
import { at } from '../../actors/repo-contexts.js';
import { probe } from '../../actors/sandbox/probe.js';
import { standingOf } from '../../machines/tags.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { uncheckedByAccident } from '../../plan/unchecked.js';
import { listed } from '../../plan/warnings.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import { partsOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';

/** Refuses a plan that would let a built-in agent's work land unjudged, or whose `hidden` checks would not be hidden. */
export async function requireChecks(plan: Plan, location: RunLocation): Promise<void> {
  const parts = await partsOf(location, plan);
  for (const part of parts)
    if (hasHiddenChecks(part.plan)) await at(readOnlyContext(part.location, part.plan), requireHiddenFolders);

  const sandbox = hasHiddenChecks(plan) && plan.sandbox !== 'off' && (await probe('open'));
  if (sandbox && 'cause' in sandbox) {
    const remedy = `${sandbox.remedy}\nOr let agents read them: put "sandbox: off" in the plan.`;
    throw new Refusal('environment', `Only a sandbox can hide "hidden" checks, and ${sandbox.cause}.`, remedy);
  }

  const all = uncheckedByAccident(plan);
  const stored = all.length > 0 ? readStored(location).view.tasks : undefined;
  const tasks = all.filter(({ id }) => standingOf(stored?.get(id)) !== 'finished');
  if (tasks.length === 0) return;
  const part = parts.find((each) => each.plan.repo === tasks[0]?.repo);
  const { findToolchains } = await import('../../actors/setup/toolchains.js');
  const own = (await findToolchains((part?.location ?? location).repository)).flatMap(({ verify }) => verify);
  const add =
    own.length > 0
      ? `Add the project's checks to the plan: "verify: ${own.join(' && ')}".`
      : 'Add a "verify" with the command that tests the project.';
  const isList = !/\.(ya?ml|json)$/i.test(location.origin.source ?? '.json');
  const first = location.origin.detected
    ? 'Write a plan: ashore init. '
    : isList
      ? 'Make a plan of the list: ashore init. '
      : '';
  throw new Refusal(
    'plan',
    `Nothing would check or review the agent's work on ${listed(tasks.map(({ id }) => id))}.`,
    `${first}${add} To land it unchecked, write "verify: none".`,
  );
}
