import { exitCodes } from './exit.js';

/** Lets `work` clean up after a signal. A second one leaves at once. Nothing is given if the signal ended the work. */
export async function interruptible<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result | undefined> {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(exitCodes.stopped);
      process.exitCode = exitCodes.stopped;
      controller.abort(name);
    });
  }
  return work(controller.signal).catch((error) => (controller.signal.aborted ? undefined : Promise.reject(error)));
}
