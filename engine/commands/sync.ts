import { runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import { reposOf } from '../../plan/repositories.js';
import { catchUp } from '../delivery/catch-up.js';
import { type SyncUses, syncIn } from '../delivery/sync-in.js';
import type { Intake } from '../read/types.js';
import { hasBranch } from '../runtime/has-branch.js';
import type { Uses } from '../runtime/runtime.js';
import { refuse } from './refusals.js';

/** A live engine may still be checking the base. */
export async function requireBranch(uses: Uses<'config' | 'machines' | 'idle'>): Promise<void> {
  const { machines, idle } = uses;
  if (!hasBranch(uses) && machines.run.isAwake(runName))
    await Promise.race([machines.run.until(runName, (run) => !is(run, 'starting')), idle.untilQuiet()]);
  if (!hasBranch(uses)) throw refuse('The run has no integration branch yet.', 'Start it: ashore run');
}

/** Takes the base's new commits in every repository, and answers when each sync has landed or come to rest. */
export async function sync(uses: SyncUses): Promise<Intake[]> {
  await requireBranch(uses);
  await catchUp(uses);
  const terms = { isAsked: true, fetches: true, mayRepair: true };
  const intakes = await Promise.all(reposOf(uses.config.plan).map((repo) => syncIn(uses, repo, terms)));
  if (intakes.every(({ outcome, lines }) => outcome === 'current' && lines.length === 0))
    throw refuse(
      'The run did not start on a branch, so it has no base to follow.',
      'Before a run, set "base" in the plan.',
    );
  return intakes;
}
