import { keysToMask } from '../../actors/secrets/keys.js';
import { secretsOf } from '../../actors/secrets/known.js';
import { lineMasker, maskAll } from '../../actors/secrets/mask.js';
import type { Plan } from '../../plan/plan.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';

export type Masker = <Value>(value: Value) => Value;

async function secretsIn(location: RunLocation, plan: Plan) {
  // A run stays readable when one of its further repositories has gone.
  const contexts = await readOnlyContexts(location, plan).catch(() =>
    readOnlyContexts(location, { ...plan, repos: undefined }),
  );
  return (await contexts.each(secretsOf)).flat();
}

/** Jobs' words are masked before they are stored, but a secret may also be typed into a plan or a note. */
export async function maskerOf(location: RunLocation, plan: Plan): Promise<Masker> {
  const secrets = await secretsIn(location, plan);
  return (value) => maskAll(value, secrets);
}

/** Masks a diff, and keeps its lines and their signs. A commit that was stopped for a secret still holds it. */
export async function maskedIn(location: RunLocation, plan: Plan, diff: string): Promise<string> {
  const secrets = await secretsIn(location, plan);
  const bare = diff.replace(/^[ +-]/gm, '');
  const masked = lineMasker([...secrets, ...(await keysToMask(bare))]);
  if (masked(bare) === bare) return diff;
  const result: string[] = [];
  // A secret may span the lines of a hunk, but never runs on into the next header.
  let hunk: string[] = [];
  for (const line of [...diff.split('\n'), undefined]) {
    if (line !== undefined && /^[ +-]/.test(line)) hunk.push(line);
    else {
      const texts = masked(hunk.map((each) => each.slice(1)).join('\n')).split('\n');
      for (const [index, each] of hunk.entries()) result.push(each.charAt(0) + texts[index]);
      if (line !== undefined) result.push(masked(line));
      hunk = [];
    }
  }
  return result.join('\n');
}
