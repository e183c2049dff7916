import type { Agent } from '../../plan/agents.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { isOnPath } from '../environment.js';
import { requireSandbox } from '../sandbox/probe.js';
import { soughtOnPath } from './acp/command.js';
import { adapters } from './programs/index.js';

/** Throws if an agent's program is missing. Skips wrapped agents, whose program may exist only in the wrapper. */
export function requireInstalled(agents: Agent[]): void {
  for (const agent of agents) {
    if ('command' in agent || agent.wrap) continue;
    const program = 'acp' in agent ? soughtOnPath(agent.acp) : agent.program;
    if (program === undefined || isOnPath(program)) continue;
    const message = `The agent "${agent.name}" needs the program ${program}, which is not on the PATH.`;
    const remedy =
      'acp' in agent
        ? 'Install it, or correct the agent\'s "acp".'
        : `Name another agent, or install it: ${adapters[agent.program].install}`;
    throw new Refusal('environment', message, remedy);
  }
}

/** Throws unless these agents can start on this machine. */
export async function requireStartable(plan: Pick<Plan, 'sandbox'>, agents: Agent[]): Promise<void> {
  requireInstalled(agents);
  await requireSandbox(plan, agents);
}
