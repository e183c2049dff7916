import { isDeepStrictEqual } from 'node:util';
import { present } from '../../machines/present.js';
import { is, isUnderWay } from '../../machines/tags.js';
import type { Work } from '../../machines/values.js';
import { allDependentsOf, dependentsOf } from '../../plan/graph.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { busy } from '../busy.js';
import { reopenTask, sendToTask } from '../runtime/machine-registry.js';
import { policyOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { requireTask } from '../unknown-task.js';
import { isStopping, untilStopped } from './cancel.js';
import { inRevertOrder, type Landed } from './revert-order.js';
import type { Of } from './schema.js';

const refuse = (message: string, remedy: string) => new Refusal('usage', `${message} Nothing was changed.`, remedy);

type Used = Uses<'config' | 'machines' | 'records' | 'world' | 'lifecycle' | 'store'> & { scheduler: Scheduler };

/** What a revert must take off the branch, and what it must stop. Without `cascade`, that may only be the task itself. */
function requireRevertible({ config, machines }: Used, { task, cascade }: Of<'revert'>) {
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
  const above = allDependentsOf(dependents, task);
  const landed = above.filter((id) => states.get(id)?.context.commit);
  const unsettled = landed.find((id) => !is(states.get(id), 'landed'));
  if (landed.length > 0 && (unsettled || !cascade)) {
    const last = landed.find((id) => !dependents.get(id)?.some((each) => landed.includes(each)));
    const wait = is(states.get(unsettled ?? ''), 'reverting')
      ? `Let the revert of ${unsettled} land first: ashore run`
      : `See where ${unsettled} stands: ashore why ${unsettled}`;
    throw refuse(
      `${task} cannot be reverted, because landed tasks depend on it: ${listed(landed)}.`,
      unsettled
        ? wait
        : `Revert them with it: ashore revert ${task} --cascade    Or those first: ashore revert ${last}`,
    );
  }
  const started = above.filter((id) => isUnderWay(states.get(id)));
  if (started.length > 0 && !cascade) {
    throw refuse(
      `${task} cannot be reverted, because tasks that depend on it are under way: ${listed(started)}.`,
      `Stop them with it, which keeps their work: ashore revert ${task} --cascade    Or first: ashore cancel ${started[0]}`,
    );
  }
  const commitOf = (id: string): Landed => ({ id, commit: present(states.get(id)?.context.commit) });
  return { landed: [task, ...landed].map(commitOf), started };
}

/** The inverse of each commit. Refuses if one would conflict, on top of those before it. */
async function inversesOf({ config, world }: Used, order: Landed[]): Promise<Array<{ id: string; work: Work }>> {
  const inverses = [];
  const tips = new Map<string | undefined, string>();
  for (const { id, commit } of order) {
    const { work, merged } = await world.invert(id, commit, tips.get(config.repoOf(id)) ?? null);
    const { conflicts } = merged;
    if (conflicts.length > 0) {
      const other = conflicts
        .flatMap(({ against }) => against ?? [])
        .find((each) => !order.some(({ id }) => id === each));
      throw refuse(
        `${id} cannot be reverted: ${conflicts.map(({ title }) => title).join('; ')}.`,
        `Add a task that undoes it${other ? `, or first: ashore revert ${other}` : '.'}`,
      );
    }
    tips.set(config.repoOf(id), merged.work.commit);
    inverses.push({ id, work });
  }
  return inverses;
}

/**
 * Puts the inverse of a landed task in the merge queue. A conflict that can be seen already is refused at once. In a
 * cascade each revert waits for the one before it, and the first for the cancelled tasks.
 */
export async function revert(uses: Used, command: Of<'revert'>): Promise<string[]> {
  const { config, machines, records, lifecycle, store } = uses;
  const { task, by, why = '' } = command;
  const asked = requireRevertible(uses, command);
  const inverses = await inversesOf(uses, await inRevertOrder(uses, asked.landed));
  await untilStopped(uses, asked.started);
  // Asked again, because the other machines went on meanwhile.
  const { landed, started } = requireRevertible(uses, command);
  if (
    !isDeepStrictEqual(landed, asked.landed) ||
    started.some((id) => isStopping(machines, id)) ||
    lifecycle.is('ended')
  )
    throw busy(`The run moved on before ${task} could be reverted.`);

  // Nothing is awaited between these events, so they are stored in one batch.
  const halt = { kind: 'cancel', by, why: `${task}, which it depends on, is being reverted` } as const;
  for (const id of started) sendToTask(machines, id, { type: 'halt', halt });
  let after = started;
  for (const { id, work } of inverses) {
    const policy = policyOf(requireTask(config.plan, id), config.plan, records.settings);
    reopenTask(machines, id, { type: 'revert', by, why, work, policy, ...(after.length > 0 && { after }) });
    after = [id];
  }

  await untilStopped(uses, started);
  const late = started.filter((id) => machines.task.contextOf(id)?.commit);
  if (late.length === 0) return [...started, ...inverses.map(({ id }) => id)];
  // The reverts call themselves off, so the command can be given again with one more task to revert.
  await Promise.all(inverses.map(({ id }) => machines.task.until(id, (state) => !is(state, 'reverting'))));
  await store.flushed();
  throw busy(`${listed(late)} landed before that could be stopped.`);
}
