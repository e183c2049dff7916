import type { Agent } from '../../plan/agents.js';
import { isolationOfAgent } from '../../plan/isolation.js';
import type { Plan } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { probe, requireSandbox } from '../sandbox/probe.js';
import { fine, type Observation, warning } from './observation.js';

/** Starts a sandbox, and says what it will confine. */
export async function observeSandbox(plan: Plan, agents: Agent[]): Promise<Observation> {
  await requireSandbox(plan, agents);
  const named = (profile: string) => [
    ...new Set(agents.flatMap((each) => (isolationOfAgent(plan, each).profile === profile ? each.name : []))),
  ];
  const [strict, loose] = [named('strict'), named('off')];
  if (plan.sandbox === 'off' && strict.length === 0)
    return fine('sandbox', 'It is off in the plan, so a job can do whatever you can.');
  const found = await probe(strict.length > 0 ? 'strict' : 'open');
  if (!('argv' in found))
    return warning('sandbox', `Commands will run unconfined, because ${found.cause}.`, found.remedy);
  const sentences = [
    `${found.kind === 'bubblewrap' ? 'bubblewrap' : 'sandbox-exec'} starts, and keeps jobs out of your checkout.`,
    strict.length > 0 && `It confines ${listed(strict)} to the workspace, without your credentials.`,
    strict.length > 0 && !found.canNest && "Sandboxes cannot nest here, so a program's own is turned off.",
    strict.length > 0 && !found.canOverlay && plan.link.length > 0 && 'Writes to "link" paths are denied.',
    loose.length > 0 && `It does not confine ${listed(loose)}.`,
  ];
  return fine('sandbox', sentences.filter(Boolean).join(' '));
}
