import { idOf, keyOf, machineOf, ownerOf, runName } from '../../machines/keys.js';
import { standingOf } from '../../machines/run/schedule.js';
import { damagedTask } from '../../machines/task/decisions.js';
import type { Traces } from '../../machines/task/events.js';
import type { Halt } from '../../machines/values.js';
import { restartedWave } from '../../machines/wave/machine.js';
import type { Loss } from '../../persistence/load.js';
import { repoOf } from '../../plan/repositories.js';
import { waveOf, withBarriers } from '../../plan/waves.js';
import { readingsOf } from '../effects/review.js';
import type { Engine } from '../engine.js';
import { recordIds } from '../format.js';
import { inputsDigest } from '../runtime/policy.js';
import { evictFinishedMachines } from '../runtime/snapshot-eviction.js';
import { restartMovedTasks, restRunForNewRepos } from './changed-repos.js';
import { damageMessage, damageTo } from './damage-scope.js';
import { followRenames } from './follow-renames.js';

const cause = { type: 'recovery' };
const noTraces = { step: 0, work: null, isComplete: false, landed: null };

/** Loads the snapshots, and gives those that cannot be used, as losses. */
export function loadSnapshots({ store, machines }: Engine): Loss[] {
  const losses = [...store.losses];
  for (const { id, seq, data } of store.records.values()) {
    const machine = machineOf(id);
    if (machine && data !== null && !machines[machine.kind].load(machine.name, data))
      losses.push({ id, seq: seq + 0.5 });
  }
  return losses;
}

/** Makes the loaded state safe to go on from. It runs before any machine starts. */
export async function recover(engine: Engine, found: Loss[]): Promise<void> {
  await engine.world.takeOver();
  await followRenames(engine);
  await containDamage(engine, [...found, ...(await unreportedLosses(engine))]);
  await engine.store.acceptLosses();
  await restRunForNewRepos(engine);
  restartMovedTasks(engine);
  await replaceLostWork(engine);
  forgetOrphans(engine);
  await rebuildCandidates(engine);
  evictFinishedMachines(engine);
}

/** What must be missing if there is no run machine. */
async function unreportedLosses({ store, machines, world }: Engine): Promise<Loss[]> {
  if (machines.run.states.has(runName)) return [];
  const id = idOf('run', runName);
  const seq = Number.POSITIVE_INFINITY;
  // An earlier recovery forgot it, and no engine has started it since. That says nothing against the tasks.
  if (store.records.has(id)) return [{ id, seq }];
  return (await world.hasStarted()) ? [{ seq }] : [];
}

/** The oldest record of this machine and of those that it waits for. A command can rewrite it while they run. */
function oldestInUse(engine: Engine, name: string): number {
  for (const { kind, states } of Object.values(engine.machines)) {
    const state = states.get(name);
    if (!state) continue;
    const own = engine.store.records.get(idOf(kind, name))?.seq ?? 0;
    if (state.isDone) return kind === 'task' ? own : Number.POSITIVE_INFINITY;
    const key = keyOf(state.context);
    return Math.min(own, ...[key, ...readingsOf(engine, key)].map((child) => oldestInUse(engine, child)));
  }
  return Number.POSITIVE_INFINITY;
}

async function containDamage(engine: Engine, losses: Loss[]): Promise<void> {
  const { machines, plan, records } = engine;
  if (losses.length === 0) return;
  const stateOf = (owner: string) =>
    machines[owner === runName ? 'run' : waveOf(owner) === undefined ? 'task' : 'wave'].states.get(owner);
  const damageOf = (owner: string) => {
    const path = stateOf(owner)?.path;
    return damageTo(owner, path === undefined ? undefined : { path, seq: oldestInUse(engine, owner) }, losses);
  };
  const suspects = [runName, ...withBarriers(plan.tasks).map(({ id }) => id)].filter(damageOf);
  const held = await holdAsDamaged(engine, suspects, damageMessage, (owner, step) => {
    return damageOf(owner) === 'surely' || owner === runName || step > (stateOf(owner)?.context.step ?? 0);
  });
  const isPaid = plan.waveReview || plan.tasks.some(({ agent, review }) => agent || review);
  if (isPaid && losses.some(({ id }) => id === undefined || id.startsWith(recordIds.spend)))
    records.warn('spend', 'Records were lost, so more may have been spent than is shown, and than the budget counts.');
  if (held.length > 0 || losses.some(({ id = '' }) => !machineOf(id))) {
    records.warn(
      'damage',
      "Some of the run's stored records are damaged. The damaged bytes are kept. See: ashore reconcile",
    );
  }
}

/** Ends the suspects' jobs, and blocks those that `isHarmed` picks with whatever of their work can still be found. */
async function holdAsDamaged(
  engine: Engine,
  suspects: string[],
  why: (task: string) => string,
  isDamaged: (owner: string, lastStepSeen: number) => boolean = () => true,
): Promise<string[]> {
  const { world, machines } = engine;
  const haltOf = (task: string): Halt => ({ kind: 'damaged', by: 'recovery', why: why(task) });
  await Promise.all(suspects.map((owner) => world.stopTask(owner, haltOf(owner))));
  const traces = await world.findTraces(suspects);

  // From here on nothing is awaited, so all of it goes into one batch.
  const damaged = suspects.filter((owner) => {
    const { landed, reverted, step }: Traces = traces.get(owner) ?? noTraces;
    const isBelied = machines.task.states.get(owner)?.path === 'landed' ? reverted : landed;
    return isDamaged(owner, isBelied ? Number.POSITIVE_INFINITY : step);
  });
  const lastSeq = [...engine.store.records.values()].reduce((most, { seq }) => Math.max(most, seq), 0);
  for (const owner of damaged) {
    const seen = traces.get(owner) ?? noTraces;
    // The run machine holds nothing that git and the tasks do not, so it just starts again.
    if (owner === runName) {
      engine.firstStep = Math.max(seen.step, lastSeq) + 100;
      machines.run.overwrite(owner, null, cause);
    } else if (waveOf(owner) !== undefined) {
      const last = machines.wave.states.get(owner)?.context;
      const context = restartedWave(owner, last, Math.max(seen.step, last?.step ?? 0) + 100);
      machines.wave.overwrite(owner, { value: 'pending', context }, cause);
    } else {
      const context = damagedTask(owner, machines.task.states.get(owner)?.context, seen, haltOf(owner));
      machines.task.overwrite(owner, { value: 'blocked', context }, cause);
    }
  }
  forgetOrphans(engine);
  return damaged.filter((owner) => machines.task.states.has(owner));
}

/** A task whose ref was deleted gets it back. If git has pruned its commit too, it goes on from what is left. */
async function replaceLostWork(engine: Engine): Promise<void> {
  const { machines, world, records } = engine;
  const states = machines.task.unfinished().flatMap((name) => machines.task.states.get(name) ?? []);
  // The work of a task that has left the plan would be looked for in the home repository, wherever it is.
  const held = states.flatMap(({ context }) =>
    context.work && (!context.policy || context.policy.repo === repoOf(engine.plan, context.name))
      ? { key: keyOf(context), work: context.work }
      : [],
  );
  const gone = await world.secureWork(held);
  if (gone.length === 0) return;

  const wasBlocked = new Set(states.filter(({ path }) => path === 'blocked').map(({ context }) => context.name));
  for (const task of await holdAsDamaged(
    engine,
    gone,
    (id) => `the commit with the work of ${id} is gone from the repository`,
  )) {
    records.warn(
      `gone ${task}`,
      `The commit with the work of ${task} was deleted from the repository, so that work is done anew.`,
    );
    if (!wasBlocked.has(task)) machines.task.send(task, { type: 'retry', by: 'recovery' });
  }
}

/** A candidate is made and checked again if git has pruned it, or if its checks have changed. */
async function rebuildCandidates({ machines, world, plan, checkPlanner }: Engine): Promise<void> {
  for (const name of machines.landing.unfinished()) {
    const { place, merged, candidate } = machines.landing.states.get(name)?.context ?? {};
    const named = [place?.onto, merged?.work.commit, candidate?.commit].flatMap((commit) => commit ?? []);
    const missing = await world.missingOf(named, repoOf(plan, ownerOf(name)));
    const step = machines.landing.states.get(name)?.context.step ?? 0;
    const checks = Array.from({ length: step }, (_, back) =>
      machines.check.states.get(keyOf({ name, step: step - back })),
    );
    const chosen = checks.find(Boolean)?.context.chosen;
    const isOutdated = chosen && chosen.work.commit === candidate?.commit && checkPlanner.isOutdated(name, chosen);
    if (missing.length > 0 || isOutdated) machines.landing.send(name, { type: 'outdated' });
  }
}

/** Only damage leaves a machine whose parent has moved on. Resumed, it could land what nobody waits for. */
function forgetOrphans({ machines }: Engine): void {
  const awaited = new Set<string>();
  for (const family of Object.values(machines)) {
    // By length, so that a parent is always seen before its child.
    for (const name of family.unfinished().sort((a, b) => a.length - b.length)) {
      const context = family.states.get(name)?.context;
      if (!context) continue;
      // A delivery begins when its task has ended, so nothing waits for it.
      const hasParent = name !== ownerOf(name) && family.kind !== 'delivery';
      if (hasParent && !awaited.has(name.replace(/-\d+$/, ''))) family.overwrite(name, null, cause);
      else awaited.add(keyOf(context)).add(('remediation' in context && context.remediation) || '');
    }
  }
}

/** Blocks each task whose entry in the plan changed while it was in flight. */
export function haltChangedTasks({ plan, machines }: Engine): void {
  for (const task of plan.tasks) {
    const state = machines.task.states.get(task.id);
    if (!state || standingOf(state.path) !== 'started' || state.context.policy?.inputs === inputsDigest(task)) continue;
    const halt: Halt = {
      kind: 'inputs-changed',
      by: 'the plan',
      why: 'its entry in the plan changed while it was under way',
    };
    if (!state.context.halt) machines.task.send(task.id, { type: 'halt', halt });
  }
}
