import type { Plan } from '../../plan/plan.js';
import { barrierOf } from '../../plan/waves.js';
import type { MachineRegistry } from '../runtime/machine-registry.js';

/** Tells a wave of each task that lands in it. Both go into one batch, so a crash cannot hide a landing from its review. */
export function tellWavesOfLandings(plan: Plan, machines: MachineRegistry): void {
  const barriers = new Map(
    plan.tasks.flatMap(({ id, wave, repo }) => (wave === undefined ? [] : [[id, barrierOf(wave, repo)] as const])),
  );
  // A task that is loaded as landed is no news, and nor is one whose revert has failed.
  const absent = new Set<string>();
  machines.task.subscribe((name, state) => {
    const barrier = barriers.get(name);
    if (barrier === undefined) return;
    if (!state?.context.commit) absent.add(name);
    else if (absent.delete(name)) machines.wave.send(barrier, { type: 'grew' });
  });
}
