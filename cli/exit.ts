export const exitCodes = { done: 0, blocked: 1, refused: 2, waiting: 3, busy: 4, stopped: 130 };

/** The first signal aborts, so that the command can clean up. A second exits at once, which is as safe as a crash. */
export function abortOnSignals(names = ['SIGINT', 'SIGTERM']): AbortSignal {
  const controller = new AbortController();
  for (const name of names) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(exitCodes.stopped);
      process.exitCode = exitCodes.stopped;
      controller.abort(name);
    });
  }
  return controller.signal;
}

/** Returns the result of `work`, or undefined if a signal ended it. */
export function interruptible<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result | undefined> {
  const signal = abortOnSignals(['SIGINT', 'SIGTERM', 'SIGHUP']);
  return work(signal).catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
}
