import type { Finishing } from '../../machines/finish/context.js';
import type { Refusal } from '../../plan/refusal.js';
import type { Parts } from '../engine.js';
import type { View } from '../read/model.js';
import { statusOf } from '../read/status.js';
import { hasOpenStep } from '../read/steps.js';

/**
 * An engine that only delivers takes `stop`, and once the steps of the delivery run, the commands that those may give.
 * Any other command would change what is being delivered, so its sender waits for the lock.
 */
export const takesWhileDelivering = ({ lateSteps, lifecycle }: Parts<'lateSteps' | 'lifecycle'>, type: string) =>
  (lateSteps.isOpen ? ['stop', 'signal', 'finish'] : ['stop']).includes(type) && !lifecycle.is('ended');

/**
 * Tells the source of a delivery, and runs the steps that it has made due, in an engine that only delivers. While a step
 * has further to go, the run is not `finished`. `lack` is set if the plan has functions of another program, which must
 * then do both.
 */
export async function withLastSteps(
  engine: Parts<'lateSteps' | 'lifecycle' | 'config' | 'issues'> & { view(): View },
  finishing: Finishing,
  lack?: Refusal,
): Promise<Finishing> {
  const { lateSteps, lifecycle, config } = engine;
  const isWhole = finishing.state === 'finished';
  if (!isWhole && finishing.state !== 'delivered') return finishing;
  if (!lack) await engine.issues.tellOfDeliveries();
  await lateSteps.catchUp(isWhole);
  if (!lateSteps.hasWork) return finishing;
  if (!lack) await lateSteps.runDue();
  if (lifecycle.halt) return { ...finishing, state: 'stopped' };

  const open = statusOf(engine.view(), config.plan, { isLive: false }).tasks.filter(hasOpenStep);
  const arrivals = open.map(({ id, repo, waiting }) => ({
    repo,
    base: finishing.arrivals.find((arrival) => arrival.repo === repo)?.base ?? '',
    outcome: 'waiting' as const,
    message: `${id}: ${waiting?.message ?? `its steps have yet to run. ${lack?.message ?? ''}`}`,
    remedy: waiting?.remedy ?? lack?.remedy ?? 'ashore run',
  }));
  const state = isWhole && open.length > 0 ? 'waiting' : finishing.state;
  return { ...finishing, state, arrivals: [...finishing.arrivals, ...arrivals] };
}
