import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Agent } from '../../plan/agents.js';
import { Refusal } from '../../plan/refusal.js';
import { orUndefined } from '../files.js';
import { adapters } from './programs/index.js';

export const isOnPath = (program: string) =>
  (process.env.PATH ?? '').split(delimiter).some((folder) =>
    orUndefined(() => {
      accessSync(join(folder, program), constants.X_OK);
      return statSync(join(folder, program)).isFile();
    }),
  );

/** Throws if an agent's program is missing. Skips wrapped agents, whose program may exist only in the wrapper. */
export function requireInstalled(agents: Agent[]): void {
  for (const agent of agents) {
    if ('command' in agent || agent.wrap || isOnPath(agent.program)) continue;
    const message = `The agent "${agent.name}" needs the program ${agent.program}, which is not on the PATH.`;
    throw new Refusal('environment', message, `Name another agent, or install it: ${adapters[agent.program].install}`);
  }
}
