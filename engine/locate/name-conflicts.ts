import { existsSync } from 'node:fs';
import { baseRef } from '../../actors/git/branch/refs.js';
import { resolveAll } from '../../actors/git/commits.js';
import { Refusal } from '../../plan/refusal.js';
import { readStored } from '../observe/stored-run.js';
import { readOnlyContext } from './repo-contexts.js';
import type { RepoPart } from './repositories.js';
import { linkedRunOf, requireNoNamesake } from './run-name-links.js';

/** Refuses a repository in which another run has this name, or had it until that run's folder was deleted. */
export async function requireFreeName({ location, plan }: RepoPart): Promise<void> {
  requireNoNamesake(location);
  const linked = linkedRunOf(location);
  if (plan.repo === undefined ? linked === undefined || existsSync(location.folder) : linked === location.folder)
    return;
  // The run has been here before, and one of the two repositories has moved since.
  if (readStored(location).view.run?.context.started.includes(plan.repo ?? null)) return;
  const ctx = readOnlyContext(location, plan);
  if (!(await resolveAll(ctx.git, [baseRef(ctx)]))[0]) return;
  throw new Refusal(
    'environment',
    `${location.repository.root} has the refs of another run named "${location.name}", whose state is gone or has moved.`,
    'Give this plan another "name". To archive those refs and start anew: ashore run --fresh',
  );
}
