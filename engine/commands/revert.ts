import { is, isUnderWay } from '../../machines/tags.js';
import { dependentsOf } from '../../plan/graph.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { reopenTask } from '../runtime/machine-registry.js';
import { policyOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import { requireTask } from '../unknown-task.js';
import type { Of } from './schema.js';

const refuse = (message: string, remedy: string) => new Refusal('usage', `${message} Nothing was changed.`, remedy);

type Used = Uses<'config' | 'machines' | 'records' | 'world' | 'lifecycle'>;

/** Returns the task's commit, unless something that has landed or could land now was built on it. */
function requireRevertible({ config, machines }: Used, task: string): string {
  const { states } = machines.task;
  const state = states.get(task);
  if (!is(state, 'landed') || !state?.context.commit) {
    throw refuse(
      `${task} is ${state?.path ?? 'pending'}, and only a landed task can be reverted.`,
      `See where it stands: ashore why ${task}`,
    );
  }

  if (state.context.sync)
    throw refuse(`${task} took the base's own commits.`, 'Revert them on the base, then: ashore sync');
  const dependents = dependentsOf(config.plan.tasks);
  const above = new Set(dependents.get(task));
  for (const id of above) for (const next of dependents.get(id) ?? []) above.add(next);
  const landed = [...above].filter((id) => states.get(id)?.context.commit);
  const last = landed.find((id) => !dependents.get(id)?.some((each) => landed.includes(each))) ?? '';
  if (landed.length > 0) {
    const isQueued = is(states.get(last), 'reverting');
    throw refuse(
      `${task} cannot be reverted, because landed tasks depend on it: ${listed(landed)}.`,
      isQueued ? `Let the revert of ${last} land first: ashore run` : `Revert those first: ashore revert ${last}`,
    );
  }
  const started = [...above].filter((id) => isUnderWay(states.get(id)));
  if (started.length > 0) {
    throw refuse(
      `${task} cannot be reverted, because tasks that depend on it are under way: ${listed(started)}.`,
      `Stop those first, which keeps their work: ashore cancel ${started[0]}`,
    );
  }
  return state.context.commit;
}

/** Puts the inverse of a landed task in the merge queue. A conflict that can be seen already is refused at once. */
export async function revert(uses: Used, { task, by, why = '' }: Of<'revert'>): Promise<string[]> {
  const { config, machines, records, world, lifecycle } = uses;
  const commit = requireRevertible(uses, task);
  const { work, conflicts } = await world.invert(task, commit);
  // Asked again, because the other machines went on meanwhile.
  if (requireRevertible(uses, task) !== commit || lifecycle.is('ended'))
    throw new Refusal('busy', `The run moved on before ${task} could be reverted.`, 'Give the command again.');
  if (conflicts.length > 0) {
    const other = conflicts.flatMap(({ against }) => against ?? [])[0];
    throw refuse(
      `${task} cannot be reverted: ${conflicts.map(({ title }) => title).join('; ')}.`,
      `Add a task that undoes it${other ? `, or first: ashore revert ${other}` : '.'}`,
    );
  }

  const policy = policyOf(requireTask(config.plan, task), config.plan, records.settings);
  reopenTask(machines, task, { type: 'revert', by, why, work, policy });
  return [task];
}
