import { keyOf, machineOf } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { Loss } from '../../persistence/load.js';
import type { Parts } from '../engine.js';
import { evictFinishedMachines } from '../runtime/snapshot-eviction.js';
import { containDamage, holdAsDamaged } from './damage.js';
import { deleteOrphans } from './orphans.js';
import { followChangedRepos, followRenames, haltChangedTasks } from './plan-changes.js';

type Used = Parts<
  'config' | 'store' | 'machines' | 'records' | 'world' | 'runLoop' | 'checkPlanner' | 'spendTracker' | 'followPlan'
>;

/** Loads the snapshots, and makes them safe to go on from. `storePlan` runs between the two. No effect has begun yet. */
export async function recover(uses: Used, storePlan?: () => Promise<void>): Promise<void> {
  const losses = loadSnapshots(uses);
  uses.followPlan();
  await storePlan?.();
  await uses.world.takeOver();
  await followRenames(uses);
  await containDamage(uses, losses);
  await uses.store.acceptLosses();
  await followChangedRepos(uses);
  await replaceLostWork(uses);
  deleteOrphans(uses.machines);
  await rebuildCandidates(uses);
  evictFinishedMachines(uses);
  uses.spendTracker.takeDrafts();
  haltChangedTasks(uses);
}

/** Returns the store's losses, and one more for each snapshot that its machine could not go on from. */
function loadSnapshots({ store, machines }: Used): Loss[] {
  const losses = [...store.losses];
  for (const { id, seq, data } of store.records.values()) {
    const machine = machineOf(id);
    if (machine && data !== null && !machines[machine.kind].load(machine.name, data))
      losses.push({ id, seq: seq + 0.5 });
  }
  return losses;
}

/** A task whose ref was deleted gets it back. If git has pruned its commit too, the task goes on from what is left. */
async function replaceLostWork(uses: Used): Promise<void> {
  const { config, machines, world, records } = uses;
  const states = machines.task.unfinished().flatMap((name) => machines.task.states.get(name) ?? []);
  // The work of a task that has left the plan would be looked for in the home repository, wherever it is.
  const held = states.flatMap(({ context }) =>
    context.work && (!context.policy || context.policy.repo === config.repoOf(context.name))
      ? { key: keyOf(context), work: context.work }
      : [],
  );
  const gone = await world.secureWork(held);
  if (gone.length === 0) return;

  const wasBlocked = new Set(states.filter((state) => is(state, 'blocked')).map(({ context }) => context.name));
  const why = (task: string) => `the commit with the work of ${task} is gone from the repository`;
  for (const task of await holdAsDamaged(uses, gone, why)) {
    const warning = `The commit with the work of ${task} was deleted from the repository, so that work is done anew.`;
    records.warn(`gone ${task}`, warning);
    if (!wasBlocked.has(task)) machines.task.send(task, { type: 'retry', by: 'recovery' });
  }
}

/** A candidate is made and checked again if git has pruned it, or if its checks have changed. */
async function rebuildCandidates({ machines, world, config, checkPlanner }: Used): Promise<void> {
  for (const name of machines.landing.unfinished()) {
    const { place, merged, candidate, step = 0 } = machines.landing.contextOf(name) ?? {};
    const named = [place?.onto, merged?.work.commit, candidate?.commit].flatMap((commit) => commit ?? []);
    const missing = await world.missingOf(named, config.repoOf(name));
    const checks = Array.from({ length: step }, (_, back) =>
      machines.check.contextOf(keyOf({ name, step: step - back })),
    );
    const chosen = checks.find(Boolean)?.chosen;
    const isOutdated = chosen && chosen.work.commit === candidate?.commit && checkPlanner.isOutdated(name, chosen);
    if (missing.length > 0 || isOutdated) machines.landing.send(name, { type: 'outdated' });
  }
}
