import { ownerOf, runName } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import type { RunContext } from '../../machines/run/context.js';
import { is, isUnderWay } from '../../machines/tags.js';
import { isOfAddedTask } from '../../plan/added.js';
import type { Plan } from '../../plan/plan.js';
import { type MachineRegistry, reopenTask, sendToTask } from '../runtime/machine-registry.js';
import { inputsDigest, policyOf, runPolicyOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import { noticeOfRename, renamesOf } from './find-renames.js';

// What a new version of the plan means for the machines that were started under the old one.

type Used = Uses<'config' | 'machines' | 'records' | 'world'>;

const renamesIn = (plan: Plan, { task, delivery }: MachineRegistry) =>
  renamesOf(plan, task.states, delivery.states.values());

const movedIn = (plan: Plan, machines: MachineRegistry) =>
  plan.tasks.filter(({ id, repo }) => {
    const state = machines.task.states.get(id);
    return state?.context.policy && !state.isDone && state.context.policy.repo !== repo;
  });

/** Whether a live engine can take this version. A rename, a move or any key but `tasks` needs a new engine. */
export function onlyChangesTasks({ config, machines }: Uses<'config' | 'machines'>, plan: Plan): boolean {
  // An agent that stands for a function comes and goes with its task.
  const agentsOf = ({ agents }: Plan) => Object.entries(agents).filter(([name]) => !isOfAddedTask(name));
  const settingsOf = (each: Plan) => JSON.stringify({ ...each, agents: agentsOf(each), tasks: undefined });
  return (
    settingsOf(plan) === settingsOf(config.written) &&
    renamesIn(plan, machines).length + movedIn(plan, machines).length === 0
  );
}

/** Has a live engine take added or edited tasks. Nothing starts under the new plan until `storePlan` has stored it. */
export function reviseTasks(
  uses: Uses<'config' | 'machines' | 'lifecycle' | 'idle'> & { followPlan(): void },
  plan: Plan,
  storePlan: () => Promise<void>,
): Promise<void> {
  return uses.idle.busyWith(async () => {
    uses.lifecycle.send({ type: 'revise' });
    await storePlan();
    if (uses.lifecycle.is('ended')) return;
    uses.config.revise(plan);
    uses.followPlan();
    haltChangedTasks(uses);
    uses.lifecycle.send({ type: 'revised' });
  });
}

/** Blocks each task whose entry in the plan changed while it was under way. */
export function haltChangedTasks({ config, machines }: Uses<'config' | 'machines'>): void {
  const halt = {
    kind: 'inputs-changed',
    by: 'the plan',
    why: 'its entry in the plan changed while it was under way',
  } as const;
  for (const task of config.plan.tasks) {
    const state = machines.task.states.get(task.id);
    if (isUnderWay(state) && state?.context.policy?.inputs !== inputsDigest(task) && !state?.context.halt)
      machines.task.send(task.id, { type: 'halt', halt });
  }
}

/** Moves the record of each task that the plan has renamed, so that its work is not paid for again. */
export async function followRenames({ config, machines, records, world }: Used) {
  const renames = renamesIn(config.plan, machines);
  for (const { context } of renames) await world.noteRename(context.name, present(context.formerly));

  // From here on nothing is awaited, so all of it goes into one batch.
  for (const { was, context } of renames) {
    const [old, { name }] = [was.context.name, context];
    sendToTask(machines, name, { type: 'rename', from: was.context });
    reopenTask(machines, old, { type: 'rename', from: null });
    // The task's new delivery has the same branch, and so finds the same pull request.
    for (const delivery of machines.delivery.unfinished())
      if (ownerOf(delivery) === old) machines.delivery.delete(delivery, 'rename');
    records.put('settings', name, { ...records.settings(old), ...records.settings(name) });
    records.warn(`renamed ${name}`, noticeOfRename(context));
  }
}

/**
 * Puts a working run machine to rest if `repos` has changed, and restarts each task that has moved to another
 * repository.
 */
export async function followChangedRepos({ config: { plan }, machines, records, world }: Used) {
  const run = machines.run.states.get(runName);
  const namesIn = ({ repos }: RunContext['policy']) => repos.map(({ name }) => name).join();
  if (run && !is(run, 'atRest') && namesIn(run.context.policy) !== namesIn(runPolicyOf(plan))) {
    await world.stopTask(runName, { kind: 'outdated', by: 'the plan', why: 'its "repos" changed' });
    machines.run.send(runName, { type: 'reposChanged' });
  }
  for (const task of movedIn(plan, machines))
    machines.task.send(task.id, { type: 'move', policy: policyOf(task, plan, records.settings) });
}
