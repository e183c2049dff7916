import { is } from '../../machines/tags.js';
import { shownAs } from '../../plan/waves.js';
import type { Parts } from '../engine.js';
import type { Uses } from '../runtime/runtime.js';
import { pathOfOwner, refuse, wrongState } from './refusals.js';
import type { Command, Of } from './schema.js';
import { requireAgent } from './set.js';
import { requireSubject } from './subject.js';

export function retry(
  { machines, config, records, lateSteps }: Parts<'machines' | 'config' | 'records' | 'lateSteps'>,
  { task, commit, ...event }: Of<'retry'>,
): string[] {
  if (task === undefined && (commit ?? event.comments))
    throw refuse('A commit and comments belong to one task.', 'Name the task.');
  if (event.comments && event.recheck)
    throw refuse('A recheck runs no agent, so nobody would read the comments.', 'Retry without "recheck".');
  if (task !== undefined) requireSubject({ machines, config }, task, { commit, comments: event.comments });
  const state = machines.task.states.get(task ?? '');
  if (event.comments && (!is(state, 'blocked') || state?.context.resume === 'committing'))
    throw refuse(
      `${task} is not blocked on that commit, so its agent might not get the comments.`,
      'Send them as a note.',
    );
  if (event.agent !== undefined) requireAgent(config.plan, task, event.agent);
  const withdrawalOf = (id: string) => (config.plan.source ? records.get('entry', id)?.withdrawn : undefined);
  const isBlocked = (id: string) => is(machines.task.states.get(id), 'blocked') && !withdrawalOf(id);
  const withdrawn = task === undefined ? undefined : withdrawalOf(task);
  if (withdrawn) throw refuse(`${task} is not retried, because ${withdrawn.why}.`, 'Have its source ask for it again.');
  const retryStep = (id: string) => machines.steps.sendQuietly(lateSteps.of(id) ?? '', { type: 'retry', by: event.by });
  if (task === undefined) {
    const blocked = config.plan.tasks.map(({ id }) => id).filter(isBlocked);
    const waves = machines.wave
      .unfinished()
      .filter((name) => machines.wave.send(name, { type: 'retry', by: event.by }));
    return [
      ...blocked.filter((id) => machines.task.send(id, event)),
      ...config.plan.tasks.map(({ id }) => id).filter(retryStep),
      ...waves,
    ];
  }
  if (machines.task.send(task, event) || retryStep(task)) return [task];
  if (!isBlocked(task)) throw wrongState(machines, task, 'only a blocked task can be retried');
  throw refuse(`${task} has no commit to check again.`, `Run its executor: ashore retry ${task}`);
}

export function retryOrApproveWave({ machines }: Uses<'machines'>, name: string, { type, by }: Command): string[] {
  const wave = shownAs(name);
  if (type !== 'retry' && type !== 'approve')
    throw refuse(`${wave} is a wave, which can only be retried or approved.`, 'Name a task.');
  if (machines.wave.send(name, { type, by })) return [name];
  throw refuse(
    `${wave} is ${pathOfOwner(machines, name)}, and only a blocked wave can be retried or approved.`,
    `See where it stands: ashore why ${wave}`,
  );
}
