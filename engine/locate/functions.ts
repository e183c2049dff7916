import { randomUUID } from 'node:crypto';
import { digest } from '../../actors/names.js';
import type { Reason } from '../../machines/values.js';
import { isFunctionCommand } from '../../plan/functions.js';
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
    ...Object.values(plan.agents).flatMap(({ command }) => command ?? []),
    ...[...plan.tasks, ...checks, ...[plan, ...plan.tasks].flatMap(({ steps = [] }) => steps)].flatMap(
      ({ run }) => run ?? [],
    ),
  ];
}

/** Why this process cannot run the plan, or these of its commands, if they name functions that another program has. */
export function missingFunctions(location: RunLocation, plan: Plan, commands = commandsOf(plan)): Reason | undefined {
  const missing = commands.filter((command) => isFunctionCommand(command) && !location.functions.has(command));
  if (missing.length === 0) return undefined;
  return {
    kind: 'inputs-changed',
    message: `the run "${plan.name}" calls functions that this program does not have: ${listed([...new Set(missing)])}`,
    remedy: 'Nothing was changed. Resume it from the program that started it.',
  };
}

/** A plan file does not show the `actors` that a program added, so running it without them must be refused. */
export const droppedFunctions = (location: RunLocation, stored: Plan | undefined) =>
  stored && location.origin.source !== null && location.functions.size === 0
    ? missingFunctions(location, stored)
    : undefined;

const versions = new WeakMap<object, string>();

/**
 * A random id for this set of functions. Their text shows neither their imports nor their closures, so no two processes
 * share a version.
 */
export function versionOf(location: RunLocation): string | undefined {
  const calls = [...location.functions.values()].map(({ call }) => call);
  for (const call of calls) if (!versions.has(call)) versions.set(call, randomUUID());
  return calls.length > 0 ? digest(calls.map((call) => versions.get(call))) : undefined;
}
