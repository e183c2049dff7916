import { isDeepStrictEqual } from 'node:util';
import type { Failure } from '../../actors/forge/outage.js';
import { is } from '../../machines/tags.js';
import type { Uses } from '../runtime/runtime.js';

/** What ashore asks of the outside from time to time. The base is named with its repository. */
type Poll = 'forge' | 'source' | 'history' | `base${string}`;

/** Keeps what `status` says of a network that is down, a rate limit and an expired login. */
export class Outages {
  constructor(private readonly uses: Uses<'config' | 'machines' | 'records' | 'clock' | 'lifecycle'>) {}

  /** Hears how a call has ended. A failure that is no outage has still got through. */
  note(of: Poll, failure: Partial<Failure> | undefined): void {
    const { records, clock, lifecycle } = this.uses;
    if (lifecycle.is('ended')) return;
    const known = records.get('outage', of);
    const { outage: kind, message = '', remedy = '', until } = failure ?? {};
    if (!kind) {
      records.put('outage', of, null);
      if (known?.kind === 'network') this.#retryWhatItBlocked();
      return;
    }
    // A message may name a port or a request, and a long outage must not fill the journal with those.
    if (isDeepStrictEqual([known?.kind, known?.until], [kind, until])) return;
    records.put('outage', of, { kind, message, remedy, until, since: known?.since ?? clock.now() });
  }

  /** Agents and installs needed the network too, and may have run out of retries. Nobody is there to try them again. */
  #retryWhatItBlocked(): void {
    const { config, machines } = this.uses;
    for (const name of config.watches ? machines.task.unfinished() : []) {
      const state = machines.task.states.get(name);
      const kind = state?.context.reason?.kind;
      if (is(state, 'blocked') && (kind === 'infrastructure' || kind === 'setup-failed'))
        machines.task.send(name, { type: 'retry', by: 'the return of the network' });
    }
  }
}
