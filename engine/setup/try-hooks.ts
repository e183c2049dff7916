import { nextStart } from '../../actors/delivery/start.js';
import { replaceJson } from '../../actors/files.js';
import { findHooks } from '../../actors/hooks/find.js';
import { lastTrial, trialFile } from '../../actors/hooks/subjects.js';
import { tryHooks, untriedIn } from '../../actors/hooks/trial.js';
import { at } from '../../actors/repo-contexts.js';
import { handOverInstalls } from '../../actors/workspaces/dependencies/shared/copies.js';
import { standingOf } from '../../machines/tags.js';
import type { Plan } from '../../plan/plan.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import { partsOf } from '../locate/repositories.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { withScratchWorktree } from './scratch-worktree.js';

/**
 * Refuses a plan whose work the repository's hooks would stop. Returns a function that stores what the trial found, to
 * be called once the run's folder exists. With `watch` or a source, a run may get its first task later.
 */
export async function requireHooksPass(
  location: RunLocation,
  plan: Plan,
  { signal, watch }: { signal?: AbortSignal; watch?: boolean },
): Promise<() => void> {
  const contexts = await readOnlyContexts(location, plan);
  const stores: Array<() => void> = [];
  for (const part of await partsOf(location, plan)) {
    const ctx = contexts.in(part.plan.repo);
    const last = lastTrial(ctx);
    const untried = untriedIn(ctx.plan.tasks, last);
    const isOpen = part.plan.repo === undefined && (plan.source || (watch && plan.tasks.length === 0));
    if ((ctx.plan.tasks.length === 0 && !isOpen) || (last && untried.length === 0)) continue;
    // If there is no base to start from, the run says so.
    const base = await nextStart(ctx).catch(() => undefined);
    const hooks = base && (await findHooks(ctx, base.commit));
    if (!hooks) continue;
    const { view } = readStored(location);
    const isPending = (id: string) => standingOf(view.tasks.get(id)) === 'pending';
    const tasks = untried.filter(({ id }) => isPending(id));
    if (last && tasks.length === 0) continue;
    const trial = await at(ctx, () =>
      withScratchWorktree(part.location, part.plan, signal, async (scratch) => {
        const tried = await tryHooks(scratch.ctx, hooks, {
          run: plan.name,
          key: scratch.nextKey(),
          workspace: scratch.workspace,
          base,
          tasks,
          last,
        });
        // An older run's workspaces may have yet to follow a moved repository, into a folder that must be empty.
        if (view.tasks.size === 0) handOverInstalls(scratch.ctx, ctx);
        return tried;
      }),
    );
    if (trial) stores.push(() => replaceJson(trialFile(ctx), trial));
  }
  return () => {
    for (const store of stores) store();
  };
}
