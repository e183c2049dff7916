import type { Spend } from '../../machines/execution.js';
import type { Transcript } from './programs/adapter.js';

export type Reported = Pick<Spend, 'usd' | 'tokens' | 'soFar'> & { isEstimate?: boolean };

/**
 * `isUnfinished`: the job is running or will be resumed, so the program's own price is still to come. A guess, which
 * can be many times higher, must not stop the run meanwhile.
 */
export function reportedIn(transcript: Transcript, isUnfinished: boolean): Reported {
  const { usd = null, tokens, isEstimate, guess, isInterim, conversation, cumulative, firstUsd } = transcript;
  const soFar = conversation === undefined ? undefined : { conversation, ...cumulative, isInterim, firstUsd };
  return { usd: isUnfinished && isInterim && guess ? null : usd, tokens, isEstimate, soFar };
}
