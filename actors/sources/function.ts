import { setTimeout as sleep } from 'node:timers/promises';
import type { NamedFunction } from '../../plan/functions.js';
import { messageOf } from '../../plan/refusal.js';
import type { Failure } from '../forge/outage.js';

type Sleep = (ms: number, signal: AbortSignal) => Promise<unknown>;

const sleepReally: Sleep = (ms, signal) => sleep(ms, undefined, { signal });

/** Calls a function of a program's source. Like a source's command, it has a minute. */
export async function callSource(
  { call }: NamedFunction,
  name: string,
  given: unknown[] = [],
  wait = sleepReally,
): Promise<unknown> {
  const [late, ended] = [new AbortController(), new AbortController()];
  const limit = wait(60_000, ended.signal).then(() => {
    late.abort(new Error('it did not end within a minute'));
    throw late.signal.reason;
  });
  try {
    return await Promise.race([(async () => call([...given, { signal: late.signal }], undefined))(), limit]);
  } catch (error) {
    throw new Error(`The source's "${name}" failed: ${messageOf(error)}`);
  } finally {
    ended.abort();
  }
}

export const reportTo = (report: NamedFunction, news: object, wait?: Sleep): Promise<Failure | undefined> =>
  callSource(report, 'report', [news], wait).then(
    () => undefined,
    (error) => ({ message: messageOf(error), remedy: 'It is tried again.' }),
  );
