import { idOf, keyOf, machineOf, ownerOf, runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { Traces } from '../../machines/task/events.js';
import { damagedTask } from '../../machines/task/rules/corrections.js';
import type { Halt } from '../../machines/values.js';
import { restartedWave } from '../../machines/wave/machine.js';
import type { Loss } from '../../persistence/load.js';
import { waveOf, withBarriers } from '../../plan/waves.js';
import { readingsOf } from '../effects/review.js';
import type { Parts } from '../engine.js';
import { recordIds } from '../format.js';
import { stateOfOwner } from '../runtime/machine-registry.js';
import { damageMessage, damageTo } from './damage-scope.js';
import { deleteOrphans } from './orphans.js';

type Used = Parts<'config' | 'store' | 'machines' | 'records' | 'world' | 'runLoop'>;

const noTraces: Traces = { step: 0, work: null, isComplete: false, landed: null };

/** The losses that a missing run machine implies. */
async function unreportedLosses({ store, machines, world }: Used): Promise<Loss[]> {
  if (machines.run.states.has(runName)) return [];
  const id = idOf('run', runName);
  const seq = Number.POSITIVE_INFINITY;
  // An earlier recovery deleted the machine, and no engine has started it since. That says nothing against the tasks.
  if (store.records.has(id)) return [{ id, seq }];
  return (await world.hasStarted()) ? [{ seq }] : [];
}

/** The losses that git implies if the state folder is an old copy: a task has saved work at a step that it has yet to take. */
async function lossesSinceCopy({ config, machines, world }: Used): Promise<Loss[]> {
  // A sync saves the base's change before its machine reaches that step.
  const open = config.plan.tasks.filter(({ id }) => !id.includes('@') && !is(machines.task.states.get(id), 'finished'));
  const keys = open.map(({ id }) => keyOf({ name: id, step: machines.task.contextOf(id)?.step ?? 0 }));
  const ids = (await world.outdatedKeys(keys)).map((key) => idOf('task', ownerOf(key)));
  return ids.length > 0 ? [...ids, recordIds.spend].map((id) => ({ id, seq: Number.POSITIVE_INFINITY })) : [];
}

/** The oldest record of this machine and of those that it waits for. A command can rewrite its own while they run. */
function oldestInUse(uses: Used, name: string): number {
  for (const { kind, states } of Object.values(uses.machines)) {
    const state = states.get(name);
    if (!state) continue;
    const own = uses.store.records.get(idOf(kind, name))?.seq ?? 0;
    if (state.isDone) return kind === 'task' ? own : Number.POSITIVE_INFINITY;
    const key = keyOf(state.context);
    return Math.min(own, ...[key, ...readingsOf(uses.machines, key)].map((child) => oldestInUse(uses, child)));
  }
  return Number.POSITIVE_INFINITY;
}

/** Blocks each task whose latest record may be among the lost ones, and restarts such a wave or run. */
export async function containDamage(uses: Used, found: Loss[]): Promise<void> {
  const { machines, records } = uses;
  const { plan } = uses.config;
  const known = [...found, ...(await unreportedLosses(uses))];
  const losses = known.length > 0 ? known : await lossesSinceCopy(uses);
  if (losses.length === 0) return;
  const stateOf = (owner: string) => machines.run.states.get(owner) ?? stateOfOwner(machines, owner);
  const damageOf = (owner: string) => {
    const state = stateOf(owner);
    return damageTo(owner, state && { ...state, seq: oldestInUse(uses, owner) }, losses);
  };
  const owners = new Set([runName, ...withBarriers(plan.tasks).map(({ id }) => id)]);
  // A task that only the lost records knew of, such as a sync, must not go on spending in a worktree that seems free.
  const forgotten = new Set(uses.world.worktreeUsers().filter((owner) => !owners.has(owner) && !stateOf(owner)));
  const held = await holdAsDamaged(uses, [...owners, ...forgotten].filter(damageOf), damageMessage, (owner, step) => {
    if (forgotten.has(owner)) return false;
    return damageOf(owner) === 'surely' || owner === runName || step > (stateOf(owner)?.context.step ?? 0);
  });
  const isPaid = plan.waveReview || plan.tasks.some(({ agent, review }) => agent || review);
  if (isPaid && losses.some(({ id }) => id === undefined || id.startsWith(recordIds.spend)))
    records.warn('spend', 'Records were lost, so more may have been spent than is shown, and than the budget counts.');
  const warning = "Some of the run's stored records are damaged. The damaged bytes are kept. See: ashore reconcile";
  if (held.length > 0 || losses.some(({ id = '' }) => !machineOf(id))) records.warn('damage', warning);
}

/** Ends the suspects' jobs, and blocks those that `isDamaged` picks with whatever of their work can still be found. */
export async function holdAsDamaged(
  { world, machines, records, runLoop }: Used,
  suspects: string[],
  why: (task: string) => string,
  isDamaged: (owner: string, lastStepSeen: number) => boolean = () => true,
): Promise<string[]> {
  const haltOf = (task: string): Halt => ({ kind: 'damaged', by: 'recovery', why: why(task) });
  await Promise.all(suspects.map((owner) => world.stopTask(owner, haltOf(owner))));
  const traces = await world.findTraces(suspects);

  // From here on nothing is awaited, so all of it goes into one batch.
  const damaged = suspects.filter((owner) => {
    const { landed, reverted, step } = traces.get(owner) ?? noTraces;
    const isContradicted = is(machines.task.states.get(owner), 'landed') ? reverted : landed;
    return isDamaged(owner, isContradicted ? Number.POSITIVE_INFINITY : step);
  });
  for (const owner of damaged) {
    const seen = traces.get(owner) ?? noTraces;
    // The run machine holds nothing that git and the tasks do not, so it just starts again.
    if (owner === runName) {
      runLoop.firstStep = Math.max(seen.step, records.nextTicket()) + 100;
      machines.run.delete(owner);
    } else if (waveOf(owner) !== undefined) {
      const last = machines.wave.contextOf(owner);
      const restarted = restartedWave(owner, last, Math.max(seen.step, last?.step ?? 0) + 100);
      machines.wave.replaceLost(owner, 'pending', restarted);
    } else {
      const last = machines.task.contextOf(owner);
      machines.task.replaceLost(owner, 'blocked', damagedTask(owner, last, seen, haltOf(owner)));
    }
  }
  deleteOrphans(machines);
  return damaged.filter((owner) => machines.task.states.has(owner));
}
