import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../plan/refusal.js';

/** Refuses a command that came at a bad moment. Its sender may simply send it again. */
export const busy = (message: string) => new Refusal('busy', message, 'Give the command again.');

export const isBusy = (error: unknown) => error instanceof Refusal && error.kind === 'busy';

/** Tries again for up to a minute, since an engine that is starting or ending holds the lock and takes no commands. */
export async function retryWhileBusy<Result>(
  attempt: (deadline: number) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (const deadline = Date.now() + 60_000; ; await sleep(50)) {
    try {
      return await attempt(deadline);
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline || signal?.aborted) throw error;
    }
  }
}
