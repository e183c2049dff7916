import { runName } from '../../machines/keys.js';
import { unstarted } from '../../machines/run/context.js';
import { is } from '../../machines/tags.js';
import { runPolicyOf } from './policy.js';
import type { Uses } from './runtime.js';

/** Whether the run has its integration branch in every repository of the plan. */
export function hasBranch({ machines, config }: Uses<'machines' | 'config'>): boolean {
  const run = machines.run.states.get(runName);
  if (!run || is(run, 'starting')) return false;
  return unstarted({ ...run.context, policy: runPolicyOf(config.plan) }).length === 0;
}
