import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { outcomeOf } from '../../machines/steps/rules.js';
import { roleOfStep } from '../../machines/steps/standing.js';
import type { AgentLimits } from '../budget/agent-limits.js';
import type { Uses } from '../runtime/runtime.js';
import { presentIdOf } from '../schedule/late-steps.js';

type Used = Uses<'config' | 'machines' | 'world'> & { agentLimits: AgentLimits };

export async function runSteps({ machines }: Used, { key, ...request }: InputOf<'runSteps'>) {
  return outcomeOf(await machines.steps.complete(key, { name: key, ...request }));
}

/** The step is read from the plan as it is now, so that a retry runs a command that has been corrected. */
export async function runStep(uses: Used, { id, ...input }: InputOf<'runStep'>): Promise<OutputOf<'runStep'>> {
  const { config, world, agentLimits } = uses;
  const task = presentIdOf(uses, ownerOf(input.key));
  const step = (config.task(task) ?? config.plan).steps?.find((each) => each.id === id);
  if (!step) {
    await world.stopJobs(input.key, { kind: 'outdated', by: 'the plan', why: `it no longer has the step "${id}"` });
    return { outcome: { kind: 'finished', summary: 'The plan no longer has this step.' }, spend: null };
  }
  const agent = step.prompt === undefined ? null : present(input.agent ?? step.agent);
  return agentLimits.runJob({ key: input.key, role: roleOfStep(step), agent, isWatched: true }, (allowance) =>
    world.runStep({ ...input, agent, step, task, allowance }),
  );
}
