// What a reading and a step do alike before their job starts.
import type { Clearance } from './clearance.js';
import type { OutputOf } from './effects.js';
import { type Backoff, backOff, faultOf } from './fault.js';

/** A failure of `setup` counts as a fault here. */
export function afterSetback({ backoff }: { backoff: Backoff | null }, result: OutputOf<'prepare'>) {
  const fault = result.kind === 'fault' ? result.fault : faultOf(result.kind === 'failed' ? result.failure.title : '');
  return { backoff: backOff(backoff, fault) };
}

export const afterClearance = (clearance: Clearance) =>
  clearance.kind === 'go' ? { agent: clearance.choice, holdUp: null } : { holdUp: clearance.holdUp };
