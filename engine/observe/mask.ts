import { keysToMask } from '../../actors/secrets/keys.js';
import { secretsOf } from '../../actors/secrets/known.js';
import { mask } from '../../actors/secrets/mask.js';
import type { Plan } from '../../plan/plan.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';

/** Masks a diff. A commit that was stopped for a secret still holds it. */
export async function maskedIn(location: RunLocation, plan: Plan, diff: string): Promise<string> {
  const secrets = (await (await readOnlyContexts(location, plan)).each(secretsOf)).flat();
  const keys = await keysToMask(diff.replace(/^[+-]/gm, ''));
  return mask(diff, [...secrets, ...keys]);
}
