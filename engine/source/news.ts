import { digest } from '../../actors/names.js';
import type { DeliveryContext } from '../../machines/delivery/context.js';
import type { News } from '../../machines/issue/context.js';
import type { StepsContext } from '../../machines/steps/context.js';
import { is } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import { needOf } from '../read/needs.js';
import { waitOfSteps } from '../read/steps.js';
import type { State } from '../runtime/machine-set.js';
import type { Listing } from './listings.js';

/** Who cancels a task that its source has withdrawn. */
export const theSource = 'its source';

export interface Standing {
  entry: Listing;
  task: State<TaskContext> | undefined;
  delivery: State<DeliveryContext> | undefined;
  /** The steps that the task is at, or that follow its landing. */
  steps: State<StepsContext> | undefined;
  /** The plan gives each task a pull request. */
  hasPulls: boolean;
}

/** Whether the task is blocked only because its source withdrew it. */
export const wasWithdrawn = ({ context: { reason } }: State<TaskContext>) =>
  (reason?.kind === 'cancelled' || reason?.kind === 'reverted') && reason.message.includes(` by ${theSource}`);

/** Where an entry's task stands. Returns undefined if that is no news, as while the task is being reverted. */
export function newsOf({ entry, task, delivery, steps, hasPulls }: Standing): News | undefined {
  const news = (event: News['event'], more: Partial<News> = {}, ...about: unknown[]): News => ({
    event,
    key: digest([entry.id, entry.words?.prompt, event, ...about]).slice(0, 16),
    ...more,
  });
  const { commit, delivered, step, attempts } = task?.context ?? {};
  const { url: link, arrival, obstacle, call } = delivery?.context ?? {};
  const url = link ?? undefined;
  const atStep = steps && is(steps, 'needsPerson') && waitOfSteps(entry.id, steps);
  const stepNews = atStep ? news('waiting', { ...atStep, url }, atStep.message) : undefined;
  if (is(task, 'landed')) {
    // With pull requests, the base that counts is the forge's.
    if (
      delivery ? arrival : delivered && (!hasPulls || delivered.line.startsWith('refs/remotes/') || !task?.context.work)
    )
      return news('delivered', { url });
    const isStuck = is(delivery, 'obstructed') && !obstacle?.isBrief && !obstacle?.outage;
    const need = call ?? (isStuck ? obstacle : undefined);
    if (need)
      return news('waiting', { kind: 'delivery', message: need.message, remedy: need.remedy, url }, need.message);
    if (stepNews) return stepNews;
    // An obstacle is looked at again at each turn.
    return is(delivery, 'busy', 'queued') && url ? undefined : news('landed', { url, message: entry.problem }, commit);
  }
  if (is(task, 'reverting', 'stopping')) return undefined;
  if (entry.hold)
    return entry.withdrawn
      ? news('cancelled', { message: entry.withdrawn.why })
      : news('held', { message: entry.hold }, entry.hold);
  if (is(task, 'skipped')) return news('cancelled', { message: 'a person skipped it' });
  if (!task || is(task, 'pending')) return news('queued');
  const need = needOf(task);
  if (!need) return stepNews ?? news('started');
  const { kind, message, remedy } = need;
  // The source retries it at once.
  if (kind === 'inputs-changed' && !entry.withdrawn) return undefined;
  if (wasWithdrawn(task) || (entry.withdrawn && is(task, 'blocked')))
    return news('cancelled', { message: entry.withdrawn?.why ?? message });
  if (kind === 'question') return news('waiting', { kind, message, remedy, askedAt: step }, step);
  return news(is(task, 'blocked') ? 'blocked' : 'waiting', { kind, message, remedy }, kind, attempts);
}
