import type { Parts } from './engine.js';
import type { Status } from './read/types.js';
import type { DrainOptions, Serving } from './run-options.js';
import type { Flags } from './runtime/run-config.js';

/** The flags of an engine that runs the plan, whether it drains or stays up. */
export const flagsOf = ({ jobs, budget, stopAt, watch }: DrainOptions): Flags => ({
  jobs,
  budget,
  stopAt: stopAt?.getTime(),
  watch,
  takesTasks: true,
});

type Go = (engine: Parts<'scheduler' | 'runLoop'>) => Promise<void>;

/** Drives an engine that stays up, and resolves once it admits tasks, or has been stopped before that. */
export async function whenServing(drive: (go: Go) => Promise<Status>): Promise<Serving> {
  let onServing = () => {};
  const serving = new Promise<void>((resolve) => {
    onServing = resolve;
  });
  const ended = drive(({ scheduler, runLoop }) => {
    scheduler.until(() => scheduler.isAdmitting).then(onServing);
    return runLoop.drain();
  });
  await Promise.race([serving, ended]);
  // The race has handled the rejection of `ended` itself, so nobody would hear of a failure through that promise.
  return { ended: ended.then((status) => status) };
}
