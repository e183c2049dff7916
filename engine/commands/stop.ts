import { runName } from '../../machines/keys.js';
import { is, isUnderWay } from '../../machines/tags.js';
import type { Parts } from '../engine.js';
import { stateOfOwner } from '../runtime/machine-registry.js';
import type { Of } from './schema.js';

export async function stop(
  {
    config,
    machines,
    scheduler,
    lateSteps,
    lifecycle,
    idle,
  }: Parts<'config' | 'machines' | 'scheduler' | 'lateSteps' | 'lifecycle' | 'idle'>,
  { by, why = '' }: Of<'stop'>,
): Promise<string[]> {
  const unfinished = [...machines.task.unfinished(), ...machines.wave.unfinished()];
  const underWay = [
    ...unfinished.filter((id) => isUnderWay(stateOfOwner(machines, id))),
    ...config.plan.tasks.flatMap(({ id }) =>
      is(machines.steps.states.get(lateSteps.of(id) ?? ''), 'runsJob') ? id : [],
    ),
  ];
  lifecycle.stop({ kind: 'stop', by, why });
  // Jobs of an earlier engine may still run. Waking their machines ends them and commits their work.
  scheduler.resume((owner) => owner !== runName || machines.check.unfinished().length > 0);
  await idle.untilQuiet();
  return underWay;
}
