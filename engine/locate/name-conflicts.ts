import { existsSync } from 'node:fs';
import { baseRef } from '../../actors/git/branch/refs.js';
import { resolveAll } from '../../actors/git/commits.js';
import { Refusal } from '../../plan/refusal.js';
import { readStored } from '../observe/stored-run.js';
import { onlookerSite } from './repo-contexts.js';
import type { Part } from './repositories.js';
import { guestOf, requireNoRival } from './run-name-links.js';

/** Refuses a repository in which the run's name is another run's, or was until that one's folder went away. */
export async function requireRoom({ place, plan }: Part): Promise<void> {
  requireNoRival(place);
  const guest = guestOf(place);
  if (plan.repo === undefined ? guest === undefined || existsSync(place.folder) : guest === place.folder) return;
  // The run has been here before, and one of the two repositories has moved since.
  if (readStored(place).view.run?.context.started.includes(plan.repo ?? null)) return;
  const site = onlookerSite(place, plan);
  if (!(await resolveAll(site.git, [baseRef(site)]))[0]) return;
  throw new Refusal(
    'environment',
    `${place.repository.root} has the refs of another run named "${place.name}", whose state is gone or has moved.`,
    'Give this plan another "name". To archive those refs and start anew: ashore run --fresh',
  );
}
