import type { Reason } from '../../machines/values.js';
import { isFunctionCommand } from '../../plan/functions.js';
import type { Plan } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import type { Place } from './place.js';

function commandsOf(plan: Plan): string[] {
  const repositories = [plan, ...Object.values(plan.repos ?? {})];
  const checks = [...repositories, ...plan.tasks].flatMap(({ verify = [] }) => verify);
  return [
    ...repositories.flatMap(({ setup = [], generated = {} }) => [...setup, ...Object.values(generated)]),
    ...Object.values(plan.agents).flatMap(({ command }) => command ?? []),
    ...[...plan.tasks, ...checks].flatMap(({ run }) => run ?? []),
  ];
}

/** Why this process cannot run the plan, if it names functions that another program has. */
export function missingFunctions(place: Place, plan: Plan): Reason | undefined {
  const missing = commandsOf(plan).filter((command) => isFunctionCommand(command) && !place.functions.has(command));
  if (missing.length === 0) return undefined;
  return {
    kind: 'inputs-changed',
    message: `the run "${plan.name}" calls functions that this program does not have: ${listed([...new Set(missing)])}`,
    remedy: 'Nothing was changed. Resume it from the program that started it.',
  };
}

/** A plan file does not show the `actors` that a program added to it, and must not go on without them unnoticed. */
export const droppedFunctions = (place: Place, stored: Plan | undefined) =>
  stored && place.origin.source !== null && place.functions.size === 0 ? missingFunctions(place, stored) : undefined;
