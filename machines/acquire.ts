import { type AnyEventObject, fromCallback } from 'xstate';
import type { Holds } from './values.js';

/** Everything here is granted at once, or none of it is. */
export interface Wants {
  /** The machine's id. */
  holder: string;
  has: Holds;
  workspace: 'work' | 'check';
  /** The workspace does not count against `checkJobs`: a review takes minutes, and must not keep checks from running. */
  isExtra?: boolean;
  seat: boolean;
  locks: string[] | { list: string; index: number };
}

export interface Granted {
  type: 'granted';
  holds: Holds;
}

/** Sends back `granted`. Unless it is replaced, it grants at once: a machine alone has nobody to wait for. */
export const acquire = fromCallback<AnyEventObject, Wants>(({ input, sendBack }) => {
  const locks = Array.isArray(input.locks) ? input.locks : [];
  sendBack({ type: 'granted', holds: { workspace: input.workspace, seat: input.seat, locks } } satisfies Granted);
});
