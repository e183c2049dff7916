import { Refusal } from '../../plan/refusal.js';

export type OutageKind = 'network' | 'rate-limit' | 'login';

/** A forge or a remote cannot be used for now. `until` is when a rate limit ends. */
export class Outage extends Refusal {
  constructor(
    readonly outage: OutageKind,
    message: string,
    remedy: string,
    readonly until?: number,
  ) {
    super('environment', message, remedy);
  }
}
