import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Agent } from '../../plan/agents.js';
import { Refusal } from '../../plan/refusal.js';
import { adapters } from './programs/index.js';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Refuses before any work if an agent's program is missing. A wrapped one may live inside its wrapper. */
export function requireInstalled(agents: Agent[]): void {
  const folders = (process.env.PATH ?? '').split(delimiter);
  for (const agent of agents) {
    if ('command' in agent || agent.wrap || folders.some((folder) => isProgram(join(folder, agent.program)))) continue;
    const message = `The agent "${agent.name}" needs the program ${agent.program}, which is not on the PATH.`;
    throw new Refusal('environment', message, `Name another agent, or install it: ${adapters[agent.program].install}`);
  }
}
