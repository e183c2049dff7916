import { barrierOf } from '../../plan/waves.js';
import type { Uses } from '../runtime/runtime.js';

/** Tells a wave of each task that lands in it. Both go into one batch, so a crash cannot hide a landing from its review. */
export function tellWavesOfLandings({ config, machines }: Uses<'config' | 'machines'>): void {
  // A task that is loaded as landed is no news, and nor is one whose revert has failed.
  const unlanded = new Set<string>();
  machines.task.subscribe((name, state) => {
    if (!state?.context.commit) return void unlanded.add(name);
    const { wave, repo } = config.task(name) ?? {};
    if (unlanded.delete(name) && wave !== undefined && !state.context.delivered)
      machines.wave.send(barrierOf(wave, repo), { type: 'grew' });
  });
}
