import { standingOf } from '../../machines/run/schedule.js';
import { dependentsOf } from '../../plan/graph.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import type { Engine } from '../engine.js';
import { policyOf } from '../runtime/policy.js';
import { requireTask } from '../unknown-task.js';
import type { Of } from './schema.js';

const refuse = (message: string, remedy: string) => new Refusal('usage', `${message} Nothing was changed.`, remedy);

/** The task's landed context, if nothing that has landed or could land now was built on it. */
function requireRevertible({ plan, machines }: Engine, task: string) {
  const { states } = machines.task;
  const state = states.get(task);
  if (state?.path !== 'landed' || state.context.commit === null) {
    throw refuse(
      `${task} is ${state?.path ?? 'pending'}, and only a landed task can be reverted.`,
      `See where it stands: ashore why ${task}`,
    );
  }

  const dependents = dependentsOf(plan.tasks);
  const above = new Set(dependents.get(task));
  for (const id of above) for (const next of dependents.get(id) ?? []) above.add(next);
  const landed = [...above].filter((id) => states.get(id)?.context.commit);
  const last = landed.find((id) => !dependents.get(id)?.some((each) => landed.includes(each))) ?? '';
  if (landed.length > 0) {
    const isQueued = states.get(last)?.path.startsWith('reverting');
    throw refuse(
      `${task} cannot be reverted, because landed tasks depend on it: ${listed(landed)}.`,
      isQueued ? `Let the revert of ${last} land first: ashore run` : `Revert those first: ashore revert ${last}`,
    );
  }
  const started = [...above].filter((id) => standingOf(states.get(id)?.path ?? 'pending') === 'started');
  if (started.length > 0) {
    throw refuse(
      `${task} cannot be reverted, because tasks that depend on it are under way: ${listed(started)}.`,
      `Stop those first, which keeps their work: ashore cancel ${started[0]}`,
    );
  }
  return { context: state.context, commit: state.context.commit };
}

/** Puts the inverse of a landed task in the merge queue. A conflict that can be seen already is refused at once. */
export async function revert(engine: Engine, { task, by, why = '' }: Of<'revert'>): Promise<string[]> {
  const { commit } = requireRevertible(engine, task);
  const { work, conflicts } = await engine.world.invert(task, commit);
  // Asked again, because the other machines went on meanwhile.
  const { context, commit: now } = requireRevertible(engine, task);
  if (now !== commit || engine.gate.signal.aborted)
    throw new Refusal('busy', `The run moved on before ${task} could be reverted.`, 'Give the command again.');
  if (conflicts.length > 0) {
    const other = conflicts.flatMap(({ against }) => against ?? [])[0];
    throw refuse(
      `${task} cannot be reverted: ${conflicts.map(({ title }) => title).join('; ')}.`,
      `Add a task that undoes it${other ? `, or first: ashore revert ${other}` : '.'}`,
    );
  }

  // `landed` is final, so that a parent machine hears of it. A new actor takes over the context and its counter.
  engine.machines.task.load(task, { status: 'active', value: 'pending', context, children: {} });
  const policy = policyOf(requireTask(engine.plan, task), engine.plan, engine.records.settings);
  engine.machines.task.send(task, { type: 'revert', by, why, work, policy });
  return [task];
}
