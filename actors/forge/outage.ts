import type { OutageKind } from '../../machines/values.js';
import { messageOf, Refusal } from '../../plan/refusal.js';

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

/** Why a call to a forge, a remote or a source came to nothing. */
export interface Failure {
  message: string;
  remedy: string;
  outage?: OutageKind;
  until?: number;
}

export const failureOf = (error: unknown): Failure => ({
  message: messageOf(error),
  remedy: error instanceof Refusal ? error.remedy : '',
  ...(error instanceof Outage && { outage: error.outage, until: error.until }),
});
