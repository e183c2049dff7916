import { idOf, keyOf, machineOf, ownerOf, runName } from '../../machines/keys.js';
import { standingOf } from '../../machines/run/schedule.js';
import { damagedTask } from '../../machines/task/decisions.js';
import type { Halt } from '../../machines/values.js';
import type { Loss } from '../../persistence/load.js';
import { damageMessage, harmTo } from '../harm.js';
import { policyOf } from '../policy.js';
import type { Engine } from './engine.js';

const cause = { type: 'recovery' };
const noTraces = { step: 0, work: null, isComplete: false, landed: null };

/** Loads the snapshots, and gives those that cannot be used, as losses. */
export function loadSnapshots({ store, fleet }: Engine): Loss[] {
  const losses = [...store.losses];
  for (const { id, seq, data } of store.records.values()) {
    const machine = machineOf(id);
    if (machine && data !== null && !fleet[machine.kind].load(machine.name, data)) losses.push({ id, seq: seq + 0.5 });
  }
  return losses;
}

/** Makes the loaded state safe to go on from. It runs before any machine starts. */
export async function recover(engine: Engine, found: Loss[]): Promise<void> {
  const { world, fleet } = engine;
  await world.takeOver();
  const hasLostAll = !fleet.run.states.has(runName) && (await world.hasStarted());
  await containDamage(engine, hasLostAll ? [...found, { seq: Number.POSITIVE_INFINITY }] : found);
  await engine.store.acceptLosses();
  await replaceLostWork(engine);
  forgetOrphans(engine);
}

async function containDamage(engine: Engine, losses: Loss[]): Promise<void> {
  const { store, fleet, plan, papers } = engine;
  if (losses.length === 0) return;
  const harm = (owner: string) => {
    const kind = owner === runName ? 'run' : 'task';
    const path = fleet[kind].states.get(owner)?.path;
    return harmTo(
      owner,
      path === undefined ? undefined : { path, seq: store.records.get(idOf(kind, owner))?.seq ?? 0 },
      losses,
    );
  };
  const suspects = [runName, ...plan.tasks.map(({ id }) => id)].filter(harm);
  const held = await holdAsDamaged(engine, suspects, damageMessage, (owner, step) => {
    return harm(owner) === 'surely' || owner === runName || step > (fleet.task.states.get(owner)?.context.step ?? 0);
  });
  if (held.length > 0 || losses.some(({ id }) => id === undefined)) {
    papers.warn(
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
  isHarmed: (owner: string, lastStepSeen: number) => boolean = () => true,
): Promise<string[]> {
  const { world, fleet } = engine;
  const haltOf = (task: string): Halt => ({ kind: 'damaged', by: 'recovery', why: why(task) });
  await Promise.all(suspects.map((owner) => world.stopTask(owner, haltOf(owner))));
  const traces = await world.findTraces(suspects);

  // From here on nothing is awaited, so all of it goes into one batch.
  const harmed = suspects.filter((owner) =>
    isHarmed(owner, traces.get(owner)?.landed ? Number.POSITIVE_INFINITY : (traces.get(owner)?.step ?? 0)),
  );
  const lastSeq = [...engine.store.records.values()].reduce((most, { seq }) => Math.max(most, seq), 0);
  for (const owner of harmed) {
    const seen = traces.get(owner) ?? noTraces;
    // The run machine holds nothing that git and the tasks do not, so it just starts again.
    if (owner === runName) {
      engine.firstStep = Math.max(seen.step, lastSeq) + 100;
      fleet.run.overwrite(owner, null, cause);
    } else {
      const context = damagedTask(owner, fleet.task.states.get(owner)?.context, seen, haltOf(owner));
      fleet.task.overwrite(owner, { value: 'blocked', context }, cause);
    }
  }
  forgetOrphans(engine);
  return harmed.filter((owner) => owner !== runName);
}

/** A task whose ref was deleted gets it back. If git has pruned its commit too, it goes on from what is left. */
async function replaceLostWork(engine: Engine): Promise<void> {
  const { fleet, world, papers } = engine;
  const states = fleet.task.unfinished().flatMap((name) => fleet.task.states.get(name) ?? []);
  const held = states.flatMap(({ context }) => (context.work ? { key: keyOf(context), work: context.work } : []));
  const gone = await world.secureWork(held);
  if (gone.length === 0) return;

  const wasBlocked = new Set(states.filter(({ path }) => path === 'blocked').map(({ context }) => context.name));
  for (const task of await holdAsDamaged(
    engine,
    gone,
    (id) => `the commit with the work of ${id} is gone from the repository`,
  )) {
    papers.warn(
      `gone ${task}`,
      `The commit with the work of ${task} was deleted from the repository, so that work is done anew.`,
    );
    if (!wasBlocked.has(task)) fleet.task.send(task, { type: 'retry', by: 'recovery' });
  }
}

/** Only damage leaves a machine whose parent has moved on. Resumed, it could land what nobody waits for. */
function forgetOrphans({ fleet }: Engine): void {
  const awaited = new Set<string>();
  for (const family of Object.values(fleet)) {
    // By length, so that a parent is always seen before its child.
    for (const name of family.unfinished().sort((a, b) => a.length - b.length)) {
      const context = family.states.get(name)?.context;
      if (!context) continue;
      if (name !== ownerOf(name) && !awaited.has(name)) family.overwrite(name, null, cause);
      else awaited.add(keyOf(context)).add(('remediation' in context && context.remediation) || '');
    }
  }
}

/** Blocks each task whose entry in the plan changed while it was in flight. */
export function haltChangedTasks({ plan, fleet }: Engine): void {
  for (const task of plan.tasks) {
    const state = fleet.task.states.get(task.id);
    if (!state || standingOf(state.path) !== 'started' || state.context.policy?.inputs === policyOf(task).inputs)
      continue;
    const halt: Halt = {
      kind: 'inputs-changed',
      by: 'the plan',
      why: 'its entry in the plan changed while it was under way',
    };
    if (!state.context.halt) fleet.task.send(task.id, { type: 'halt', halt });
  }
}
