import type { Obstructed, OfRun, Whole } from '../../machines/delivery/context.js';
import { Refusal } from '../../plan/refusal.js';
import { failureOf } from '../forge/outage.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf } from './base.js';
import { type Remote, remoteOf } from './remote.js';

/** A refusal ends a `finish`. Any other delivery only waits. */
export async function atRemote<Result>(
  ctx: RepoContext,
  { whole, ofRun }: { whole?: Whole; ofRun?: OfRun },
  use: (remote: Remote) => Promise<Result>,
): Promise<Result | (Obstructed & { until?: number })> {
  try {
    const base = whole?.base ?? { ...(await baseOf(ctx)), ...(ofRun && { branch: ofRun.base }) };
    return await use(await remoteOf(ctx, base));
  } catch (error) {
    if (whole || !(error instanceof Refusal)) throw error;
    return { kind: 'obstructed', ...failureOf(error), remedy: `${error.remedy}    Then: ashore run` };
  }
}
