import type { Reason } from '../../machines/values.js';
import { isOfAddedTask } from '../../plan/added.js';
import { commandOfRole, isFunctionCommand, roles } from '../../plan/functions.js';
import type { Plan } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import type { RunLocation } from './run-location.js';

const repositoriesOf = (plan: Plan) => [plan, ...Object.values(plan.repos ?? {})];

/** All that it takes to make a worktree ready. */
export const worktreeCommandsOf = (plan: Plan) =>
  repositoriesOf(plan).flatMap(({ setup = [], generated = {} }) => [...setup, ...Object.values(generated)]);

function commandsOf(plan: Plan): string[] {
  const checks = [...repositoriesOf(plan), ...plan.tasks].flatMap(({ verify = [] }) => verify);
  return [
    ...worktreeCommandsOf(plan),
    ...[plan.source?.command ?? [], plan.source?.report ?? []].flat(),
    ...Object.values(plan.agents).flatMap(({ command }) => command ?? []),
    ...[...plan.tasks, ...checks, ...[plan, ...plan.tasks].flatMap(({ steps = [] }) => steps)].flatMap(
      ({ run }) => run ?? [],
    ),
  ];
}

/**
 * Why this process cannot run the plan, or these of its commands, if they name functions that another program has. An
 * added task's functions are no reason: that task waits for them.
 */
export function missingFunctions(location: RunLocation, plan: Plan, commands = commandsOf(plan)): Reason | undefined {
  const missing = commands.filter(
    (each) => isFunctionCommand(each) && !isOfAddedTask(each) && !location.functions.has(each),
  );
  if (missing.length === 0) return undefined;
  return {
    kind: 'inputs-changed',
    message: `the run "${plan.name}" calls functions that this program does not have: ${listed([...new Set(missing)])}`,
    remedy: 'Nothing was changed. Resume it from the program that started it.',
  };
}

/** A plan file does not show the `actors` that a program added, so running it without them must be refused. */
export const droppedFunctions = (location: RunLocation, stored: Plan | undefined) =>
  stored && location.origin.source !== null && !roles.some((role) => location.functions.has(commandOfRole(role)))
    ? missingFunctions(location, stored)
    : undefined;
